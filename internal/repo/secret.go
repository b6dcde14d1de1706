package repo

import (
	"context"

	"gorm.io/gorm"
)

// AgreeOn returns the value that is stored under a name. If there is none yet, it
// stores the one proposed, so instances that race all get the same.
func (s *Store) AgreeOn(ctx context.Context, name, proposed string) (value string, err error) {
	attempt := func() error {
		value = ""
		return s.salePool.run(ctx, s.layout.Global(), "agree on "+name, func(db *gorm.DB) error {
			err := db.Raw("SELECT value FROM seckill_secret WHERE name = ?", name).Scan(&value).Error
			if err != nil || value != "" {
				return err
			}
			value = proposed
			return db.Exec("INSERT INTO seckill_secret (name, value) VALUES (?, ?)", name, proposed).Error
		})
	}
	err = retry(ctx, attempt(), attempt)
	return value, err
}

// HasLimitBy reports whether any voucher counts people by a claim.
func (s *Store) HasLimitBy(ctx context.Context) (bool, error) {
	ids, err := askEach(ctx, s.reportPool, s.layout.Live(), "look for limit_by", func(db *gorm.DB) (ids []int64, err error) {
		err = db.Table("voucher").Where("limit_by <> ''").Limit(1).Pluck("id", &ids).Error
		return ids, err
	})
	return len(ids) > 0, err
}
