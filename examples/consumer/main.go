// Command consumer receives seckill's webhook, and keeps each user's spending.
//
// A page of events may arrive more than once. So each event's ID is stored in the
// transaction that applies it, and one that is already there is skipped.
package main

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	_ "github.com/go-sql-driver/mysql"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

var schema = []string{
	"CREATE TABLE IF NOT EXISTS applied_event (id VARBINARY(64) PRIMARY KEY)",
	"CREATE TABLE IF NOT EXISTS spending (user_id VARBINARY(128) PRIMARY KEY, cents BIGINT NOT NULL)",
}

type event struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Order struct {
		UserID     string `json:"user_id"`
		PriceCents int64  `json:"price_cents"`
	} `json:"order"`
}

type consumer struct {
	db       *sql.DB
	verifier *standardwebhooks.Webhook
}

func main() {
	c, err := open(os.Getenv("CONSUMER_MYSQL_DSN"), os.Getenv("SECKILL_WEBHOOK_SECRET"))
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: cmp.Or(os.Getenv("CONSUMER_ADDR"), "127.0.0.1:8091"), Handler: c, ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func open(dsn, secret string) (c consumer, err error) {
	if dsn == "" || secret == "" {
		return c, errors.New("set CONSUMER_MYSQL_DSN and SECKILL_WEBHOOK_SECRET")
	}
	if c.verifier, err = standardwebhooks.NewWebhook(secret); err != nil {
		return c, err
	}
	if c.db, err = sql.Open("mysql", dsn); err != nil {
		return c, err
	}
	for _, statement := range schema {
		if _, err := c.db.Exec(statement); err != nil {
			return c, err
		}
	}
	return c, nil
}

// ServeHTTP answers 204 only once the page is stored. After any other reply it comes again.
func (c consumer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err == nil {
		err = c.verifier.Verify(body, r.Header) // the very bytes that came, and their age
	}
	var page struct{ Items []event }
	if err == nil {
		err = json.Unmarshal(body, &page)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	if err := c.store(r.Context(), page.Items); err != nil {
		log.Print(err)
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (c consumer) store(ctx context.Context, events []event) error {
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, e := range events {
		if err := applyOnce(ctx, tx, e); err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}

func applyOnce(ctx context.Context, tx *sql.Tx, e event) error {
	cents, matters := map[string]int64{"order.paid": e.Order.PriceCents, "order.refunded": -e.Order.PriceCents}[e.Type]
	if !matters {
		return nil // as for any type that a later release adds
	}
	insert, err := tx.ExecContext(ctx, "INSERT IGNORE INTO applied_event VALUES (?)", e.ID)
	if err != nil {
		return err
	}
	if added, err := insert.RowsAffected(); added == 0 {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO spending VALUES (?, ?) ON DUPLICATE KEY UPDATE cents = cents + ?", e.Order.UserID, cents, cents)
	return err
}
