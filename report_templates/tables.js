// Sorts and filters each table.data, and keeps the view in the address. The pages read well without it.
(() => {
  "use strict";
  if (window.tracemill) return; // index.html has it inline too, so that it can be mailed alone
  const address = {
    get: (key) => new URLSearchParams(location.search).get(key) ?? "",
    set(key, value) {
      const url = new URL(location);
      if (value) url.searchParams.set(key, value);
      else url.searchParams.delete(key);
      history.replaceState(history.state, "", url);
    },
  };
  const element = (name, properties, ...children) => {
    const node = Object.assign(document.createElement(name), properties);
    node.append(...children);
    return node;
  };
  const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
  const grouped = (number) => number.toLocaleString("en");
  window.tracemill = { address, element, wordsOf, grouped }; // for the topics' scripts

  const FILTER_FROM_ROWS = 8;
  const UNITS = { ns: 1e-9, "µs": 1e-6, ms: 1e-3, min: 60, h: 3600, k: 1e3, kB: 1e3, KB: 1e3, M: 1e6, MB: 1e6, G: 1e9, GB: 1e9, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
  const collator = new Intl.Collator("en", { numeric: true });
  const all = (selector) => [...document.querySelectorAll(selector)];

  // The first figure in the text, or null. "<0.1%" is less than 0.1%.
  function figureIn(text) {
    const [, hex, below, sign, digits, unit] =
      text.match(/(0x[\da-f]+)|(<)?([-−▼↓]\s?)?(\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?)\s?([a-zA-Zµ]*)/) ?? [];
    if (hex) return BigInt(hex);
    return digits ? digits.replaceAll(",", "") * (sign ? -1 : 1) * (below ? 0.5 : 1) * (UNITS[unit] ?? 1) : null;
  }

  // A note beside a figure is no part of it.
  function keyOf(cell, isNumeric) {
    const text = cell?.dataset.sort ?? [...(cell?.childNodes ?? [])]
      .filter((node) => !node.matches?.(".doubt")).map((node) => node.textContent).join(" ").trim();
    return isNumeric ? figureIn(text) : text || null;
  }

  const isNumeric = (heading) => heading.matches(".number, .ratio");
  const nameOf = (heading) => heading.textContent.trim().toLowerCase().replace(/\s+/g, "_");

  // `order` is a heading's name, with a minus for descending. Blanks come last either way.
  function sort(table, rows, headings, order) {
    const sign = order.startsWith("-") ? -1 : 1;
    const heading = headings.get(order.replace(/^-/, ""));
    for (const other of headings.values()) other.removeAttribute("aria-sort");
    if (!heading) return;
    heading.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    const byFigure = isNumeric(heading);
    const compare = byFigure ? (a, b) => (a > b) - (a < b) : collator.compare;
    const entries = rows.map((row) => ({ row, key: keyOf(row.cells[heading.cellIndex], byFigure) }));
    entries.sort((a, b) => (a.key === null || b.key === null ? (a.key === null) - (b.key === null) : sign * compare(a.key, b.key)));
    table.tBodies[0].replaceChildren(...entries.map((entry) => entry.row));
  }

  function addSorting(table, rows, key) {
    const headings = new Map();
    for (const heading of table.tHead.rows[0].cells) {
      if (!nameOf(heading)) continue;
      const name = nameOf(heading) + (headings.has(nameOf(heading)) ? heading.cellIndex : "");
      headings.set(name, heading);
      heading.append(element("button", {}, ...heading.childNodes));
      heading.addEventListener("click", () => {
        const order = heading.getAttribute("aria-sort");
        address.set(key, ((order ? order === "ascending" : isNumeric(heading)) ? "-" : "") + name);
        sort(table, rows, headings, address.get(key));
        table.parentElement.scrollTop = 0;
      });
    }
    sort(table, rows, headings, address.get(key));
  }

  function addFilter(table, rows, key) {
    const frame = table.closest(".scroll") ?? table;
    const selection = frame.nextElementSibling?.closest(".selection");
    const scope = selection ? " of this selection" : document.querySelector(".pager") ? " of this part" : "";
    const count = element("span", { role: "status" });
    const input = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows", autocomplete: "off", value: address.get(key) });
    let texts;
    function filter() {
      const words = wordsOf(input.value);
      if (words.length) texts ??= rows.map((row) => [...[...row.cells].map((cell) => cell.textContent),
        ...[...row.querySelectorAll("abbr, .name[title]")].map((name) => name.title)].join(" ").toLowerCase());
      rows.forEach((row, index) => { row.hidden = !words.every((word) => texts[index].includes(word)); });
      const shown = words.length ? `${grouped(rows.filter((row) => !row.hidden).length)} of ` : "";
      count.textContent = `${shown}${grouped(rows.length)} rows${scope}`;
    }
    input.addEventListener("input", () => {
      address.set(key, input.value);
      filter();
    });
    frame.before(element("label", { className: "filter" }, input, count));
    filter();
  }

  // A table is known by the nearest id around it.
  const seen = new Map();
  for (const table of all("table.data")) {
    const id = table.closest("[id]")?.id ?? "table";
    seen.set(id, (seen.get(id) ?? 0) + 1);
    const key = seen.get(id) > 1 ? `${id}${seen.get(id)}` : id;
    const rows = [...(table.tBodies[0]?.rows ?? [])];
    if (table.tHead && rows.length) addSorting(table, rows, `${key}.sort`);
    if (rows.length >= FILTER_FROM_ROWS) addFilter(table, rows, key);
  }

  // A listing scrolls with the page, unless it is too wide for it. Then its frame scrolls, and is
  // brought into view whole, so that its headings are.
  function fitListings() {
    for (const frame of all(".scroll:has(> .code)"))
      frame.classList.toggle("fits", frame.firstElementChild.offsetWidth <= frame.offsetWidth + 1);
  }

  function showTarget() {
    const target = document.querySelector(":target");
    if (target?.hidden) target.hidden = false;
    for (let fold = target; (fold = fold?.closest("details:not([open])"));) fold.open = true;
    if (!target?.matches("tr")) return;
    target.scrollIntoView();
    const frame = target.closest(".scroll");
    if (frame?.scrollHeight > frame?.clientHeight + 1) frame.scrollIntoView();
  }

  // The browser puts only the page's own place back.
  function rememberPlace() {
    const place = { page: scrollY, frames: all(".scroll").map((frame) => [frame.scrollLeft, frame.scrollTop]), folds: all("details").map((fold) => fold.open) };
    history.replaceState({ ...history.state, place }, "");
  }

  function restorePlace({ page, frames, folds }) {
    all("details").forEach((fold, index) => { fold.open = folds[index]; });
    all(".scroll").forEach((frame, index) => frame.scrollTo(...(frames[index] ?? [0, 0])));
    scrollTo(0, page);
  }

  const settle = () => (history.state?.place ? restorePlace(history.state.place) : showTarget());
  addEventListener("click", ({ target }) => {
    const link = target.closest("a[href]");
    if (link) rememberPlace();
    if (link?.matches(".pager a, .selection a")) link.search = location.search;
  }, true);
  addEventListener("beforeunload", rememberPlace);
  addEventListener("resize", fitListings);
  addEventListener("hashchange", settle);
  addEventListener("load", settle);
  fitListings();
})();
