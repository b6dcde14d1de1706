// Textbook is the flash-sale pattern in one file: a lock in Redis for each user
// and voucher, held around one MySQL transaction for each order.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
)

const (
	orderTimeout = 5 * time.Second
	lockTTL      = 2 * orderTimeout // nothing renews the lock, so it must outlast the work
)

var (
	errInProgress     = errors.New("order_in_progress")
	errAlreadyOrdered = errors.New("already_ordered")
	errNotOnSale      = errors.New("not_on_sale") // sold out, paused, early, late or unknown
)

type order struct {
	ID        string `json:"id"`
	UserID    string `json:"user_id"`
	VoucherID int64  `json:"voucher_id"`
}

type shop struct {
	db    *gorm.DB
	locks *redsync.Redsync
}

// buy holds the buyer's lock until the transaction has ended. Unlocking before
// the commit would let the next request in while the order is still invisible.
func (s shop) buy(ctx context.Context, o order) error {
	mutex := s.locks.NewMutex(fmt.Sprintf("seckill:lock:order:%d:%s", o.VoucherID, o.UserID), redsync.WithExpiry(lockTTL))
	if err := mutex.TryLockContext(ctx); err != nil {
		if _, taken := errors.AsType[*redsync.ErrTaken](err); taken {
			return errInProgress
		}
		return fmt.Errorf("lock: %w", err)
	}
	defer func() {
		if released, err := mutex.Unlock(); !released {
			log.Printf("unlock %q: %v", mutex.Name(), err) // the order stands, and the key expires
		}
	}()
	return s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error { return place(tx, o) })
}

// place is the transaction. Any error rolls it back, and so returns the unit.
func place(tx *gorm.DB, o order) error {
	// The lock keeps this answer true until the commit.
	var owned int64
	if err := tx.Table("voucher_order").Where("user_id = ? AND voucher_id = ?", o.UserID, o.VoucherID).Count(&owned).Error; err != nil {
		return fmt.Errorf("look for an earlier order: %w", err)
	}
	if owned > 0 {
		return errAlreadyOrdered
	}

	// Different buyers have different locks. This condition is what stops overselling.
	decrement := tx.Exec(`
		UPDATE voucher SET stock = stock - 1, last_order_at = UTC_TIMESTAMP(6)
		WHERE id = ? AND stock >= 1 AND NOT paused
		  AND begin_time <= UTC_TIMESTAMP(6) AND (end_time IS NULL OR end_time > UTC_TIMESTAMP(6))`, o.VoucherID)
	if decrement.Error != nil {
		return fmt.Errorf("take a unit: %w", decrement.Error)
	}
	if decrement.RowsAffected == 0 {
		return errNotOnSale
	}

	// A lock can be lost. Then the unique index uk_user_voucher stops the second order.
	err := tx.Exec(`
		INSERT INTO voucher_order (id, user_id, voucher_id, price_cents, expires_at, created_at, updated_at)
		SELECT ?, ?, id, price_cents, last_order_at + INTERVAL pay_within_seconds SECOND, last_order_at, last_order_at
		FROM voucher WHERE id = ?`, o.ID, o.UserID, o.VoucherID).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return errAlreadyOrdered
	}
	if err != nil {
		return fmt.Errorf("insert the order: %w", err)
	}
	return nil
}

func (s shop) handleBuy(c *gin.Context) {
	var body struct {
		VoucherID int64 `json:"voucher_id" binding:"gt=0"`
	}
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, 1<<10)
	userID := c.GetHeader("X-User-Id") // a gateway in front must vouch for it
	if c.ShouldBindJSON(&body) != nil || userID == "" || len(userID) > 128 {
		c.JSON(http.StatusBadRequest, gin.H{"code": "invalid_request"})
		return
	}

	// A client that hangs up must not free the lock while its order is being written.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Request.Context()), orderTimeout)
	defer cancel()
	o := order{ID: newOrderID(), UserID: userID, VoucherID: body.VoucherID}
	switch err := s.buy(ctx, o); {
	case err == nil:
		c.JSON(http.StatusCreated, o)
	case errors.Is(err, errInProgress), errors.Is(err, errAlreadyOrdered), errors.Is(err, errNotOnSale):
		c.JSON(http.StatusConflict, gin.H{"code": err.Error()})
	default: // the commit may have happened; asking again is safe
		log.Printf("order for %q: %v", userID, err)
		c.JSON(http.StatusServiceUnavailable, gin.H{"code": "outcome_unknown"})
	}
}

// newOrderID is 20 random hex digits.
func newOrderID() string {
	var id [10]byte
	rand.Read(id[:]) // it never fails
	return fmt.Sprintf("%x", id)
}

func main() {
	db, err := gorm.Open(mysql.Open(os.Getenv("SECKILL_MYSQL_DSN")), &gorm.Config{TranslateError: true})
	if err != nil {
		log.Fatalf("SECKILL_MYSQL_DSN: %v", err)
	}
	pool, err := db.DB()
	if err != nil {
		log.Fatal(err)
	}
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(16)

	options, err := redis.ParseURL(os.Getenv("SECKILL_REDIS_URL"))
	if err != nil {
		log.Fatalf("SECKILL_REDIS_URL: %v", err)
	}
	options.MaxRetries = -1 // a SET sent twice would find its own key, and report the lock as taken
	s := shop{db: db, locks: redsync.New(goredis.NewPool(redis.NewClient(options)))}

	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.POST("/voucher-order", s.handleBuy)
	server := http.Server{Addr: cmp.Or(os.Getenv("SECKILL_ADDR"), "127.0.0.1:8090"), Handler: router, ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
