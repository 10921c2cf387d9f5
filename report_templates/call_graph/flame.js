// Zooms and searches each flame graph. The graphs are drawn without it.
"use strict";
(() => {
  const NARROWEST_LABEL = 22; // pixels
  const THINNEST_SHOWN = 8; // levels that hold only thinner frames wait for a zoom
  const grouped = new Intl.NumberFormat("en");
  const percent = (share) => `${(100 * share).toFixed(share < 0.001 ? 3 : 1)}%`;

  function amount(value, unit) {
    if (unit !== "ns") return `${grouped.format(value)} ${unit}`;
    const [size, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([at]) => value >= at) ?? [1, "ns"];
    return `${(value / size).toFixed(size > 1 ? 2 : 0)} ${name}`;
  }

  // The boxes come each before its callees, so a frame's own are those up to its `end`.
  function readFrames(boxes) {
    const frames = [];
    const open = [];
    for (const box of boxes.children) {
      const level = Number(box.style.getPropertyValue("--y"));
      open.length = level;
      const parent = open[level - 1];
      const frame = { box, level, parent, name: box.textContent, value: Number(box.dataset.v), used: 0 };
      frame.start = parent ? parent.start + parent.used : 0;
      if (parent) parent.used += frame.value;
      frame.index = frames.length;
      frames.push(frame);
      open.push(frame);
      for (const caller of open) caller.end = frames.length;
    }
    return frames;
  }

  function setUp(graph) {
    const boxes = graph.querySelector(".flame-boxes");
    const [input, reset, found, detail] =
      ["input", "button", ".flame-found", ".flame-detail"].map((part) => graph.querySelector(part));
    const frames = readFrames(boxes);
    const frameOf = new Map(frames.map((frame) => [frame.box, frame]));
    const [all] = frames;
    const help = detail.textContent;
    let focus = all;

    function zoom(target) {
      focus = target;
      const pixels = boxes.clientWidth || 1000;
      let levels = 0;
      for (const frame of frames) {
        const isInside = frame.index >= target.index && frame.index < target.end;
        const isAbove = frame.index < target.index && frame.end > target.index;
        const width = isAbove ? 1 : frame.value / target.value;
        frame.box.hidden = !isInside && !isAbove;
        if (frame.box.hidden) continue;
        const isNarrow = width * pixels < NARROWEST_LABEL;
        frame.box.classList.toggle("above", isAbove);
        frame.box.classList.toggle("narrow", isNarrow);
        frame.box.tabIndex = isNarrow ? -1 : 0;
        frame.box.style.setProperty("--x", isAbove ? 0 : (100 * (frame.start - target.start)) / target.value);
        frame.box.style.setProperty("--w", 100 * width);
        if (width * pixels >= THINNEST_SHOWN) levels = Math.max(levels, frame.level + 1);
      }
      boxes.style.setProperty("--levels", levels);
      reset.disabled = target === all;
    }

    function search() {
      const text = input.value.trim().toLowerCase();
      let sum = 0;
      let countedUpTo = 0;
      for (const frame of frames) {
        const isFound = text !== "" && frame !== all && frame.name.toLowerCase().includes(text);
        frame.box.classList.toggle("found", isFound);
        if (!isFound || frame.index < countedUpTo) continue;
        sum += frame.value;
        countedUpTo = frame.end;
      }
      graph.classList.toggle("searching", sum > 0);
      found.textContent = !text ? "" : sum ? `${percent(sum / all.value)} match` : "No match";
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
    input.addEventListener("input", search);
    addEventListener("resize", () => zoom(focus));
    input.hidden = reset.hidden = false;
    zoom(all);
  }

  for (const graph of document.querySelectorAll(".flame:not(.ready)")) {
    graph.classList.add("ready");
    setUp(graph);
  }
})();
