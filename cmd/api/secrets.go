package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

// advisedDataKeyBytes is enough that nobody can try every key against a phone number.
const advisedDataKeyBytes = 32

var (
	errDataKeyMissing = errors.New("SECKILL_DATA_KEY is required, since some vouchers have a limit_by; set it to the key that they were made with")
	errDataKeyChanged = errors.New("SECKILL_DATA_KEY is not the key that this database was first used with, so every person could buy again; " +
		"restore that key, or see \"The data key\" in docs/operations.md")
)

// loadCodes makes the secret behind the redeem codes, unless another start has.
func (a app) loadCodes(ctx context.Context) (sale.Codes, error) {
	secret, err := a.store.AgreeOn(ctx, "redeem_codes", rand.Text())
	if err != nil {
		return sale.Codes{}, fmt.Errorf("cannot load the secret of the redeem codes from the table seckill_secret: %w", err)
	}
	return sale.NewCodes(secret), nil
}

// checkDataKey stops an instance that would not know a person again.
func (a app) checkDataKey(ctx context.Context) error {
	key := auth.DataKey(a.settings.DataKey)
	if key == "" {
		needed, err := a.store.HasLimitBy(ctx)
		if needed {
			return errDataKeyMissing
		}
		return err
	}
	if len(key) < advisedDataKeyBytes {
		a.logger.Warn("SECKILL_DATA_KEY is short enough to guess; outside a trial, make one with `openssl rand -hex 32`")
	}
	first, err := a.store.AgreeOn(ctx, "data_key_fingerprint", key.Fingerprint())
	if err == nil && first != key.Fingerprint() {
		return errDataKeyChanged
	}
	return err
}
