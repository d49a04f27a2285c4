"use strict";
// Searching and sorting. The views themselves are plain links, and work without a script.
const table = document.getElementById("directory");
const search = document.getElementById("search");
const rows = [...table.tBodies[0].rows];
const texts = rows.map((row) => [row.cells[0].textContent, row.cells[1].textContent, row.dataset.tools].join(" ").toLowerCase());

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
  document.getElementById("count").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function sortBy(heading) {
  const isAscending = heading.ariaSort !== "ascending";
  const valueOf = (row) => row.cells[heading.cellIndex].dataset.value ?? row.cells[heading.cellIndex].textContent;
  const collator = new Intl.Collator(undefined, { numeric: true });
  // What was not measured goes last either way, since it is neither best nor worst.
  const compare = ([left], [right]) => (left === "") - (right === "") || collator.compare(left, right) * (isAscending ? 1 : -1);
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = isAscending ? "ascending" : "descending";
  const sorted = document.createDocumentFragment();
  for (const [, row] of rows.map((row) => [valueOf(row), row]).sort(compare)) sorted.append(row);
  table.tBodies[0].append(sorted);
}

for (const heading of table.tHead.rows[0].cells) heading.firstChild.addEventListener("click", () => sortBy(heading));
search.addEventListener("input", filter);
search.parentElement.hidden = false;
filter();

addEventListener("keydown", (event) => {
  const isInView = location.hash.startsWith("#server-");
  if (event.key === "Escape" && isInView) {
    location.hash = "#overview";
  } else if (event.key === "/" && !isInView && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

addEventListener("hashchange", (event) => {
  if (location.hash.startsWith("#server-")) return;
  const left = new URL(event.oldURL).hash;
  [...table.querySelectorAll("a")].find((link) => link.hash === left)?.focus();
});
