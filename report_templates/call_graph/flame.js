// Zooms and searches each flame graph. The graphs are drawn without it.
"use strict";
(() => {
  const NARROWEST_LABEL = 22; // pixels
  const THINNEST_SHOWN = 8; // levels that hold only thinner frames wait for a zoom
  const MOST_LISTED = 8; // of the functions that match
  const grouped = new Intl.NumberFormat("en");
  const percent = (share) => (share > 0 && share < 1e-5 ? "<0.001%" : `${(100 * share).toFixed(share < 0.001 ? 3 : 1)}%`);

  function amount(value, unit) {
    if (unit !== "ns") return `${grouped.format(value)} ${unit}`;
    const [size, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([at]) => value >= at) ?? [1, "ns"];
    return `${(value / size).toFixed(size > 1 ? 2 : 0)} ${name}`;
  }

  // Frames come each before its callees, so a frame's own are those up to its `end`. One that is
  // not drawn has no box, and its `shown` is the nearest caller that has.
  function readFrames(graph, boxes) {
    const undrawn = graph.dataset.undrawn.split(" ").filter(Boolean).map((item) => item.split(",").map(Number));
    const functions = new Map([...graph.querySelectorAll(".flame-functions li")].map((item) => [item.value, item]));
    const frames = [];
    const open = [];
    function add(box, level, number, value) {
      for (const left of open.splice(level)) left.end = frames.length;
      const parent = open.at(-1);
      const item = functions.get(number);
      const name = (box ?? item?.firstChild)?.textContent ?? "";
      const frame = { box, level, parent, item, name, value, used: 0, index: frames.length, end: Infinity };
      frame.shown = box ? frame : parent.shown;
      frame.start = parent ? parent.start + parent.used : 0;
      if (parent && box) parent.used += value;
      frames.push(frame);
      open.push(frame);
    }
    let next = 0;
    [...boxes.children].forEach((box, count) => {
      add(box, Number(box.style.getPropertyValue("--y")), Number(box.dataset.f), Number(box.dataset.v));
      while (undrawn[next]?.[0] === count) add(null, ...undrawn[next++].slice(1));
    });
    return frames;
  }

  const holds = (outer, frame) => frame.index >= outer.index && frame.index < outer.end;

  // A frame inside another of the list is part of that one's value already.
  function valueOf(frames) {
    let outer;
    return frames.reduce((sum, frame) => (outer && holds(outer, frame) ? sum : sum + (outer = frame).value), 0);
  }

  function setUp(graph, number) {
    const boxes = graph.querySelector(".flame-boxes");
    const [input, reset, found, links, detail] =
      ["input", "button", ".flame-found", ".flame-links", ".flame-detail"].map((part) => graph.querySelector(part));
    const frames = readFrames(graph, boxes);
    const drawn = frames.filter((frame) => frame.box);
    const frameOf = new Map(drawn.map((frame) => [frame.box, frame]));
    const [all] = frames;
    const help = detail.textContent;
    const stateKey = `flame${number}`;
    let focus = all;
    let matches = [];

    // A match with no box in view marks its nearest caller that has one.
    function draw() {
      const pixels = boxes.clientWidth || 1000;
      const isInView = (frame) => holds(focus, frame) || holds(frame, focus);
      const matching = new Set(matches);
      const holders = new Set();
      for (const match of matches) {
        let holder = match.shown;
        while (!isInView(holder)) holder = holder.parent;
        if (holder !== match) holders.add(holder);
      }
      let levels = 0;
      for (const frame of drawn) {
        const { box } = frame;
        const isAbove = !holds(focus, frame);
        const width = isAbove ? 1 : frame.value / focus.value;
        box.classList.toggle("found", matching.has(frame));
        box.classList.toggle("holds", holders.has(frame));
        box.hidden = !isInView(frame);
        if (box.hidden) continue;
        const isNarrow = width * pixels < NARROWEST_LABEL;
        box.classList.toggle("above", isAbove);
        box.classList.toggle("narrow", isNarrow);
        box.tabIndex = isNarrow ? -1 : 0;
        box.style.setProperty("--x", isAbove ? 0 : (100 * (frame.start - focus.start)) / focus.value);
        box.style.setProperty("--w", 100 * width);
        if (width * pixels >= THINNEST_SHOWN || matching.has(frame) || holders.has(frame))
          levels = Math.max(levels, frame.level + 1);
      }
      boxes.style.setProperty("--levels", levels);
      graph.classList.toggle("searching", matches.length > 0);
      reset.disabled = focus === all;
      const away = matches.filter((frame) => frame.box?.hidden).length;
      const undrawn = matches.filter((frame) => !frame.box).length;
      found.textContent = !input.value.trim() ? "" : !matches.length ? "No match" : [
        `${percent(valueOf(matches) / all.value)} match`,
        `${grouped.format(matches.length)} frame${matches.length === 1 ? "" : "s"}`,
        away && `${grouped.format(away)} outside the zoom`,
        undrawn && `${grouped.format(undrawn)} not drawn`,
      ].filter(Boolean).join(" · ");
      listLinks();
    }

    // The chosen frame's function, and then the heaviest that match.
    function listLinks() {
      const byFunction = new Map();
      for (const frame of matches) {
        if (!byFunction.has(frame.item)) byFunction.set(frame.item, []);
        byFunction.get(frame.item).push(frame);
      }
      const heaviest = [...byFunction].filter(([item]) => item).map(([item, own]) => ({ item, own, value: valueOf(own) }))
        .sort((left, right) => right.value - left.value).slice(0, MOST_LISTED);
      const rows = heaviest.map(({ item, own, value }) => {
        const row = item.cloneNode(true);
        const show = Object.assign(document.createElement("button"), { type: "button", title: "Zoom to its widest frame" });
        show.textContent = percent(value / all.value);
        show.onclick = () => zoom(own.reduce((widest, frame) => (frame.value > widest.value ? frame : widest)).shown);
        row.prepend(show);
        return row;
      });
      if (focus.item && !heaviest.some(({ item }) => item === focus.item)) rows.unshift(focus.item.cloneNode(true));
      links.replaceChildren(...rows);
    }

    // Back returns to the same zoom and search.
    function remember() {
      history.replaceState({ ...history.state, [stateKey]: [focus.index, input.value] }, "");
    }

    function zoom(target) {
      focus = target;
      draw();
      remember();
    }

    function search() {
      const text = input.value.trim().toLowerCase();
      matches = text ? frames.filter((frame) => frame !== all && frame.name.toLowerCase().includes(text)) : [];
      draw();
      const first = boxes.querySelector(".found:not([hidden]), .holds");
      if (first) boxes.parentNode.scrollTop = first.offsetTop - boxes.parentNode.clientHeight / 2;
    }

    function describe(frame) {
      if (!frame) return detail.replaceChildren(help);
      const { before, calls, in: where } = frame.box.dataset;
      const name = document.createElement("code");
      name.textContent = frame.name;
      const facts = [
        `${percent(frame.value / all.value)} of all` + (before ? `, was ${percent(before / 100)}` : ""),
        amount(frame.value, graph.dataset.unit),
        calls && `${grouped.format(calls)} call${calls === "1" ? "" : "s"}`,
        frame.box.classList.contains("inlined") && "inlined",
        where,
      ].filter(Boolean).join(" · ");
      detail.replaceChildren(name, facts);
      frame.box.title = `${frame.name}\n${facts}`;
    }

    const at = (event) => frameOf.get(event.target);
    boxes.addEventListener("click", (event) => at(event) && zoom(at(event)));
    boxes.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && at(event)) zoom(at(event));
      if (event.key === "Escape") zoom(all);
    });
    for (const type of ["mouseover", "focusin"]) boxes.addEventListener(type, (event) => describe(at(event)));
    boxes.addEventListener("mouseleave", () => describe());
    reset.addEventListener("click", () => zoom(all));
    for (const listener of [search, remember]) input.addEventListener("input", listener);
    addEventListener("resize", draw);
    input.hidden = reset.hidden = false;
    const [index, text] = history.state?.[stateKey] ?? [0, ""];
    focus = frames[index]?.shown ?? all;
    input.value = text;
    search();
  }

  document.querySelectorAll(".flame").forEach((graph, number) => {
    if (!graph.classList.contains("ready")) setUp(graph, number);
    graph.classList.add("ready");
  });
})();
