// The page is written in English. zh.js gives the Chinese for each of its sentences.

import chinese from "common/zh.js";

const asked = [new URLSearchParams(location.search).get("lang") ?? "", ...navigator.languages];
const known = asked.filter((tag) => /^(en|zh)(-|$)/i.test(tag));

export const language = (known[0] ?? "en").slice(0, 2).toLowerCase();

// Dates and numbers follow the browser's region, as far as it speaks that language.
export const locale = navigator.languages.find((tag) => tag.toLowerCase().startsWith(language)) ?? language;

// t("{n|order|orders} by {user}", { n: 2, user: "Ann" }) is "2 orders by Ann".
export function t(english, values = {}) {
  const phrase = (language === "zh" && chinese[english]) || english;
  return phrase.replace(/\{(\w+)(?:\|(.+?)\|(.+?))?\}/g, (_, name, one, many) => {
    const value = values[name];
    const text = typeof value === "number" ? value.toLocaleString(locale) : value;
    return one ? `${text} ${value === 1 ? one : many}` : text;
  });
}

// These keep a user's right-to-left text from reordering the sentence around it.
export const isolated = (text) => `\u2068${text}\u2069`;
export const quoted = (text) => `“${isolated(text)}”`;

// This runs before any user's text is on the page.
function translate(node) {
  if (node.nodeType === Node.TEXT_NODE && node.data.trim()) node.data = t(node.data.trim());
  if (node.translate === false || node.matches?.("script, style, noscript")) return;
  for (const name of ["aria-label", "placeholder"]) {
    if (node.hasAttribute?.(name)) node.setAttribute(name, t(node.getAttribute(name)));
  }
  (node instanceof HTMLTemplateElement ? node.content : node).childNodes.forEach(translate);
}

if (language === "zh") {
  document.documentElement.lang = "zh-CN";
  translate(document.documentElement);
}
