// Searches the names in `search-index.js`. `?q=text` in the address searches at once.
"use strict";

/** @typedef {[name: string, address: string, about: string]} Entry */

const MAX_RESULTS = 100;
const entries = /** @type {Entry[]} */ (Reflect.get(window, "searchIndex"));
const input = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const results = /** @type {HTMLElement} */ (document.getElementById("results"));
const contents = /** @type {HTMLElement} */ (document.getElementById("contents"));

/**
 * Lower is better, and -1 is no match.
 * @param {Entry} entry
 * @param {string} query
 * @returns {number}
 */
function rank([name, , about], query) {
  const path = name.toLowerCase();
  const tests = [
    path === query || path.endsWith(`::${query}`),
    path.includes(`::${query}`),
    path.includes(query),
    about.toLowerCase().includes(query),
  ];
  return tests.indexOf(true);
}

/**
 * @param {Entry} entry
 * @returns {HTMLElement}
 */
function row([name, address, about]) {
  const href = document.body.dataset.top + address;
  const link = Object.assign(document.createElement("a"), { href, textContent: name });
  const code = document.createElement("code");
  code.append(link);
  const line = Object.assign(document.createElement("div"), { className: "row" });
  line.append(code, Object.assign(document.createElement("span"), { textContent: about }));
  return line;
}

/** @param {string} text */
function search(text) {
  input.value = text;
  const query = text.trim().toLowerCase();
  results.hidden = query === "";
  contents.hidden = query !== "";
  if (query === "") return;
  const rows = entries
    .map((entry) => ({ entry, score: rank(entry, query) }))
    .filter(({ score }) => score >= 0)
    .sort((a, b) => a.score - b.score || a.entry[0].length - b.entry[0].length)
    .slice(0, MAX_RESULTS)
    .map(({ entry }) => row(entry));
  results.replaceChildren(...(rows.length > 0 ? rows : ["Nothing matches."]));
}

input.addEventListener("input", () => search(input.value));
results.addEventListener("click", (event) => {
  if (event.target instanceof HTMLAnchorElement) search("");
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") search("");
  if (event.key === "Enter" && event.target === input) results.querySelector("a")?.click();
  if (event.key === "/" && event.target !== input) {
    event.preventDefault();
    input.focus();
  }
});
search(new URLSearchParams(location.search).get("q") ?? "");
