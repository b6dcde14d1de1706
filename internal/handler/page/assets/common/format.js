// Numbers, prices, times and statuses, in the visitor's language and time zone.

import { locale, t } from "common/words.js";

const unusualDecimals = new URLSearchParams(document.documentElement.dataset.decimals);

export const decimalsOf = (currency) => Number(unusualDecimals.get(currency) ?? 2);
export const count = (n) => n.toLocaleString(locale);

export function amount(minorUnits, currency) {
  const decimals = decimalsOf(currency);
  return (minorUnits / 10 ** decimals).toLocaleString(locale, {
    ...(currency && { style: "currency", currency }),
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  });
}

// How people mark a price in this currency.
export function signsOf(currency) {
  if (!/^[A-Z]{3}$/.test(currency)) return [];
  const sign = (currencyDisplay) => new Intl.NumberFormat(locale, { style: "currency", currency, currencyDisplay }).formatToParts(0).find(({ type }) => type === "currency").value;
  return [currency, sign("symbol"), sign("narrowSymbol"), ...(currency === "CNY" ? ["元"] : [])];
}

// Of a sale or an order.
export const price = ({ price_cents, currency }) => (price_cents ? amount(price_cents, currency) : t("Free"));

export const moment = (instant) => instant && new Date(instant).toLocaleString(locale, { dateStyle: "medium", timeStyle: "medium" });
export const timeOfDay = (instant) => new Date(instant).toLocaleTimeString(locale);

const statuses = {
  not_started: t("Not started"),
  drawing: t("Draw"),
  open: t("Open"),
  paused: t("Paused"),
  sold_out: t("Sold out"),
  ended: t("Ended"),
  gone: t("Withdrawn"),
  unpaid: t("Unpaid"),
  paid: t("Paid"),
  redeemed: t("Used"),
  cancelled: t("Cancelled"),
  expired: t("Expired"),
  refunded: t("Refunded"),
};

// A later service may have more statuses than this page knows.
export const inWords = (status) => statuses[status] ?? status;

export const statusOf = (order) => (order.status === "paid" && order.redeemed_at ? "redeemed" : order.status);

export function drawBadge(badge, status) {
  if (badge.dataset.state === status) return;
  badge.dataset.state = status;
  badge.textContent = inWords(status);
}
