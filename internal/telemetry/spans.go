package telemetry

import (
	"context"
	"errors"

	"github.com/gin-gonic/gin"
	"go.opentelemetry.io/contrib/instrumentation/github.com/gin-gonic/gin/otelgin"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/seckill"
)

// TraceRequests gives each request a span, continuing the caller's trace.
func TraceRequests(provider trace.TracerProvider, propagator propagation.TextMapPropagator) gin.HandlerFunc {
	return otelgin.Middleware("seckill", otelgin.WithTracerProvider(provider), otelgin.WithPropagators(propagator))
}

// TraceOrders makes the trace of each order or entry show a "lock" span, from the asking to
// the release, and inside it a "commit" span.
func TraceOrders(service *seckill.Service, provider trace.TracerProvider) {
	tracer := provider.Tracer("seckill")
	service.Locks = tracedLocks{service.Locks, tracer}
	service.Orders = tracedOrders{service.Orders, tracer}
	service.Lines = tracedLines{service.Lines, tracer}
}

type tracedLocks struct {
	locks  seckill.Locks
	tracer trace.Tracer
}

func (t tracedLocks) Lock(ctx context.Context, userID string, voucherID int64) (context.Context, func(), error) {
	ctx, span := t.tracer.Start(ctx, "lock", forVoucher(voucherID))
	ctx, unlock, err := t.locks.Lock(ctx, userID, voucherID)
	if err != nil {
		end(span, err)
		return nil, nil, err
	}
	span.AddEvent("acquired")
	return ctx, func() {
		unlock()
		span.End()
	}, nil
}

type tracedOrders struct {
	orders seckill.Orders
	tracer trace.Tracer
}

func (t tracedOrders) Place(ctx context.Context, buyer sale.Buyer) (sale.Order, error) {
	ctx, span := t.tracer.Start(ctx, "commit", forVoucher(buyer.VoucherID))
	order, err := t.orders.Place(ctx, buyer)
	if err == nil {
		span.SetAttributes(attribute.String("order.id", order.ID))
	}
	end(span, err)
	return order, err
}

func (t tracedOrders) Refusal(ctx context.Context, buyer sale.Buyer) error {
	ctx, span := t.tracer.Start(ctx, "screen", forVoucher(buyer.VoucherID))
	err := t.orders.Refusal(ctx, buyer)
	end(span, err)
	return err
}

type tracedLines struct {
	seckill.Lines
	tracer trace.Tracer
}

func (t tracedLines) Enter(ctx context.Context, buyer sale.Buyer) (sale.Entry, bool, error) {
	ctx, span := t.tracer.Start(ctx, "commit", forVoucher(buyer.VoucherID))
	entry, isNew, err := t.Lines.Enter(ctx, buyer)
	end(span, err)
	return entry, isNew, err
}

func forVoucher(id int64) trace.SpanStartOption {
	return trace.WithAttributes(attribute.Int64("voucher.id", id))
}

// end marks a span as failed for an outage, but not for an ordinary refusal.
func end(span trace.Span, err error) {
	switch {
	case errors.Is(err, sale.ErrUnavailable), errors.Is(err, sale.ErrOutcomeUnknown):
		span.SetStatus(codes.Error, err.Error())
	case err != nil:
		span.SetAttributes(attribute.String("refusal", err.Error()))
	}
	span.End()
}
