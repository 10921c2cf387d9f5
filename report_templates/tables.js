// Sorts and filters each table.data. The pages read well without it.
"use strict";
(() => {
  const FILTER_FROM_ROWS = 8;
  const collator = new Intl.Collator("en", { numeric: true });

  // Cells without a figure come below those with one.
  function figureOf(cell) {
    const text = cell.textContent.replace(/[,\s]/g, "").replace(/^<.*/, "0.001");
    const figure = text.startsWith("0x") ? Number(text) : parseFloat(text);
    return Number.isNaN(figure) ? -Number.MAX_VALUE : figure;
  }

  function sortBy(table, heading) {
    const isNumeric = heading.matches(".number, .ratio");
    const order = heading.getAttribute("aria-sort");
    const ascending = order ? order === "descending" : !isNumeric;
    for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = isNumeric ? (a, b) => (a > b) - (a < b) : collator.compare;
    const entries = [...table.tBodies[0].rows].map((row) => {
      const cell = row.cells[heading.cellIndex];
      return { row, key: isNumeric ? figureOf(cell) : cell.textContent };
    });
    entries.sort((a, b) => (ascending ? 1 : -1) * compare(a.key, b.key));
    table.tBodies[0].append(...entries.map((entry) => entry.row));
  }

  function addSorting(table) {
    for (const heading of table.tHead.rows[0].cells) {
      const button = document.createElement("button");
      button.append(...heading.childNodes);
      heading.append(button);
      heading.addEventListener("click", () => sortBy(table, heading));
    }
  }

  function addFilter(table) {
    const rows = [...table.tBodies[0].rows];
    if (rows.length < FILTER_FROM_ROWS) return;
    const box = document.createElement("label");
    const count = document.createElement("span");
    const input = document.createElement("input");
    box.className = "filter";
    input.type = "search";
    input.placeholder = "Filter";
    input.setAttribute("aria-label", "Filter the rows");
    count.textContent = `${rows.length} rows`;
    input.addEventListener("input", () => {
      const words = input.value.toLowerCase().split(/\s+/);
      for (const row of rows) {
        const wholeNames = [...row.querySelectorAll("abbr")].map((name) => name.title);
        const cells = [...row.cells].map((cell) => cell.textContent);
        const text = [...cells, ...wholeNames].join(" ").toLowerCase();
        row.hidden = !words.every((word) => text.includes(word));
      }
      count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
    });
    box.append(count, input);
    table.parentElement.before(box);
  }

  for (const table of document.querySelectorAll("table.data")) {
    addSorting(table);
    addFilter(table);
  }
})();
