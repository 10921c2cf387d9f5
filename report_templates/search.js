// One search over all images, files, functions and types. Their names are loaded when first asked for.
(() => {
  "use strict";
  const box = document.querySelector(".search");
  if (!window.tracemill || !box || box.querySelector("input")) return;
  const { address, element, wordsOf, grouped } = tracemill;
  const STEP = 40;
  const FUNCTIONS = { F: "function", f: "function, nothing seen in it", i: "function, inlined or without code" };
  const { root } = box.dataset;
  let loading;

  // A line has a kind, a name, the whole name if that differs, the number of the line of its file or
  // image, its line in that file, and its link, in which "#" stands for that very line.
  function readNames(text) {
    const entries = [];
    for (const row of text.split("\n").slice(0, -1)) {
      const [kind, name, whole, number, line, link] = row.split("\t");
      const place = entries[number - 1];
      entries.push({ kind, name, whole: whole || name, key: (whole || name).toLowerCase(), place, line, link: link === "#" ? `${place.link}#L${line}` : link });
    }
    return entries;
  }

  const load = () => (loading ??= new Promise((resolve) => {
    tracemill.takeNames = (text) => resolve(readNames(text));
    document.head.append(element("script", { src: `${root}assets/names.js`, onerror: () => resolve(null) }));
  }));

  // The very name comes first, then what has a page, then names that start so; each by its weight.
  function find(entries, text, kind) {
    const words = wordsOf(text);
    const [first] = words;
    const ranks = [[], [], [], [], []];
    for (const entry of entries) {
      const { key } = entry;
      if ((kind && kind !== (entry.kind in FUNCTIONS ? "function" : entry.kind)) || !words.every((word) => key.includes(word))) continue;
      const isExact = key === first || key.endsWith(`/${first}`) || key.startsWith(`${first}(`);
      const isIdle = entry.kind === "f" || entry.kind === "i";
      ranks[isExact ? 0 : 1 + 2 * isIdle + !key.startsWith(first)].push(entry);
    }
    return ranks.flat();
  }

  function commandFor({ whole }) {
    const glob = whole.includes("…") ? whole.replace(/[[\]\\]/g, "?").replaceAll("…", "*") : whole;
    return `tracemill annotate profile.tmr --function '${glob.replaceAll("'", "'\\''")}'`;
  }

  function describe(entry) {
    const { kind, name, whole, place, line, link } = entry;
    const where = place ? ` · ${place.name.split("/").slice(-3).join("/")}${line && `:${line}`}` : "";
    const item = element("li", {}, element("a", { className: "name", title: whole, ...(link && { href: root + link }) }, name),
      element("span", { className: "quiet" }, ` ${FUNCTIONS[kind] ?? kind}${where}`));
    if (kind in FUNCTIONS && kind !== "i" && !link.startsWith("functions/"))
      item.append(element("small", {}, `It has no page${link && ", but its source has"}. In the report's folder, run `, element("code", {}, commandFor(entry))));
    else if (!link) item.append(element("small", {}, "It has no page."));
    return item;
  }

  function show(panel, heading, matches) {
    const list = element("ul", { className: "matches" });
    const more = element("button", { type: "button" }, "Show more");
    more.onclick = () => {
      list.append(...matches.slice(list.children.length, list.children.length + STEP).map(describe));
      more.hidden = list.children.length === matches.length;
    };
    more.onclick();
    panel.replaceChildren(element("p", { className: "note", role: "status" }, heading), list, more);
  }

  // Shows in `panel` what matches, unless a later call has come meanwhile.
  async function search(panel, text, kind) {
    panel.dataset.text = text;
    panel.hidden = !text.trim();
    if (panel.hidden) return;
    const entries = await load();
    if (panel.dataset.text !== text) return;
    if (!entries) return show(panel, "The search needs the rest of the report's folder.", []);
    const matches = find(entries, text, kind);
    show(panel, `${grouped(matches.length)} match${matches.length === 1 ? "" : "es"}${kind ? ` among all ${kind}s of the report` : ""}`, matches);
  }

  const input = element("input", { type: "search", placeholder: "Search functions, files and types", ariaLabel: "Search the report", autocomplete: "off", value: address.get("search") });
  const found = element("div", { className: "found", tabIndex: -1 });
  const update = (text) => {
    address.set("search", text);
    search(found, text);
  };
  box.replaceChildren(input, found);
  search(found, input.value);
  for (const type of ["input", "focus"]) input.addEventListener(type, () => update(input.value));
  box.addEventListener("keydown", (event) => {
    const stops = [input, ...found.querySelectorAll("a[href]")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === input) found.querySelector("li:first-child a")?.click();
    else if (event.key === "Escape") update((input.value = ""));
    else return;
    event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    input.focus();
  });
  addEventListener("hashchange", () => update(""));
  addEventListener("click", ({ target }) => {
    if (target.closest("[data-kind] td:first-child > a:not([href])")) {
      input.value = target.closest("a").querySelector("abbr")?.title ?? target.textContent;
      input.focus();
    } else if (!found.hidden && !box.contains(target)) update("");
  });

  // The filter of a table that lacks some rows searches all of their kind too.
  for (const frame of document.querySelectorAll(".scroll[data-kind]")) {
    const filter = frame.previousElementSibling?.querySelector(":scope.filter input");
    const selection = frame.nextElementSibling?.closest(".selection");
    if (!filter || !(selection || document.querySelector(".pager"))) continue;
    const panel = element("div", { className: "other-matches" });
    const update = () => search(panel, filter.value, frame.dataset.kind);
    (selection ?? frame).after(panel);
    filter.addEventListener("input", update);
    update();
  }
})();
