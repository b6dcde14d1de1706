package main

import (
	"context"
	"os"

	"github.com/seckill/seckill/internal/drawcheck"
)

type verifyDrawCommand struct {
	URL        string  `arg:"" help:"The voucher, such as http://127.0.0.1:8080/voucher/7."`
	Entry      *string `placeholder:"ID" help:"Fail unless this entry is in the draw."`
	Commitment *string `placeholder:"HEX" help:"Fail unless the draw_commitment is still this one, noted before the draw."`
}

func (c verifyDrawCommand) Run(ctx context.Context) error {
	shop, err := drawcheck.NewClient(c.URL)
	if err != nil {
		return err
	}
	return drawcheck.Verify(ctx, shop, drawcheck.Known{Commitment: c.Commitment, EntryID: c.Entry}, os.Stdout)
}
