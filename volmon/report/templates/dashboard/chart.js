// A chart's read-out and gestures. What it shows of the page's range is drawn by panel.js.

const SNAP_TO_MARK = 9;
const SHORTEST_DRAG = 8;
const PRINT_WIDTH = 700;
const NARROWEST = 200; // a hidden chart has no width, and its margins need some

function formatValue(value, layer) {
  const digits = { minimumFractionDigits: layer.decimals, maximumFractionDigits: layer.decimals };
  const signDisplay = layer.signed ? "exceptZero" : "auto";
  return value.toLocaleString("en-US", { ...digits, signDisplay }).replace("-", "−") + layer.unit;
}

function readOut(layer, row) {
  const [value, low, high] = [layer.values, layer.low, layer.high].map((s) => s?.[row] ?? null);
  const interval = low === null ? "" : `${formatValue(low, layer)} to ${formatValue(high, layer)}`;
  if (value === null) return interval || "–";
  return formatValue(value, layer) + (interval && ` (${interval})`);
}

function smallest(items, measure) {
  return items.reduce((best, item) => (measure(item) < measure(best) ? item : best), items[0]);
}

function setUpChart(figure, { days, panels, notes }, range) {
  const plots = [...figure.querySelectorAll(".plot")];
  const area = figure.querySelector(".panels");
  let rows, drawn, shownRow;

  function show(row) {
    shownRow = row;
    figure.querySelector(".day").textContent = row === undefined ? "No days in this range" : isoDate(days[row]);
    figure.querySelector(".day-note")?.replaceChildren(notes[row] ?? "");
    panels.forEach((panel, n) => {
      const outputs = plots[n].closest(".panel").querySelectorAll("dd");
      panel.layers.forEach((layer, k) => (outputs[k].textContent = readOut(layer, row)));
      shade(n, row === undefined ? -99 : drawn[n].x(days[row]), 0);
    });
  }

  // The cursor, which a drag widens into a selection.
  function shade(n, left, width) {
    Object.assign(plots[n].nextElementSibling.style, { left: `${left}px`, width: `${width}px` });
  }

  function draw(width = area.clientWidth) {
    rows = [...days.keys()].filter((row) => days[row] >= range.from && days[row] <= range.to);
    drawn = panels.map((panel, n) => drawPanel(plots[n], panel, days, rows, range, Math.max(width, NARROWEST)));
    show(rows.includes(shownRow) && area.matches(":focus-visible") ? shownRow : rows.at(-1));
  }

  // Over decades many days share a pixel, so a shock near the pointer wins over its neighbours.
  function showPointed(n, atX, atY) {
    const { x, y, marks } = drawn[n];
    const distance = (mark) => Math.hypot(x(days[mark.row]) - atX, y(mark.value) - atY);
    const mark = smallest(marks, distance);
    const isOnMark = mark && distance(mark) < SNAP_TO_MARK;
    show(isOnMark ? mark.row : smallest(rows, (row) => Math.abs(x(days[row]) - atX)));
  }

  // A mouse drags out a range. One finger reads, and leaves the page free to scroll; two pinch.
  function followPointers(frame, n) {
    const pressed = new Map(); // by pointer: where it is, where it began, and the day under it then
    const place = (event) => {
      const { left, top } = frame.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    frame.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      const [at, atY] = place(event);
      pressed.set(event.pointerId, { at });
      for (const one of pressed.values()) Object.assign(one, { start: one.at, day: drawn[n].day(one.at) });
      frame.setPointerCapture(event.pointerId);
      showPointed(n, at, atY);
    });
    frame.addEventListener("pointermove", (event) => {
      const [at, atY] = place(event);
      const pointer = Object.assign(pressed.get(event.pointerId) ?? {}, { at });
      if (pressed.size === 2) return pinch(drawn[n], ...pressed.values());
      showPointed(n, at, atY);
      if (pointer.start && event.pointerType === "mouse") {
        shade(n, Math.min(at, pointer.start), Math.abs(at - pointer.start));
      }
    });
    frame.addEventListener("lostpointercapture", (event) => {
      const { at, start, day } = pressed.get(event.pointerId) ?? {};
      pressed.delete(event.pointerId);
      if (event.pointerType === "mouse" && Math.abs(at - start) >= SHORTEST_DRAG) range.select(day, drawn[n].day(at));
    });
    // Or the browser would scroll with two fingers, and end the pinch.
    frame.addEventListener("touchmove", (event) => pressed.size === 2 && event.preventDefault(), { passive: false });
    frame.addEventListener("dblclick", () => range.showMonths(0));
    frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return; // a trackpad's pinch arrives with Ctrl held
      event.preventDefault();
      range.zoom(drawn[n].day(place(event)[0]), event.deltaY > 0 ? 1.15 : 1 / 1.15);
    }, { passive: false });
  }

  // Each finger keeps the day that it began on.
  function pinch({ left, right }, one, other) {
    const daysPerPixel = (other.day - one.day) / (other.at - one.at);
    if (!(daysPerPixel > 0 && daysPerPixel < Infinity)) return;
    range.select(one.day + daysPerPixel * (left - one.at), one.day + daysPerPixel * (right - one.at));
  }

  area.addEventListener("keydown", (event) => {
    if (event.altKey || event.metaKey || event.ctrlKey || !rows.length) return;
    const step = event.shiftKey ? 20 : 1;
    const target = { ArrowLeft: shownRow - step, ArrowRight: shownRow + step, Home: rows[0], End: rows.at(-1) }[event.key];
    const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    if (target === undefined && !factor) return;
    event.preventDefault();
    const row = Math.max(0, Math.min(target ?? shownRow, days.length - 1));
    if (factor) range.zoom(days[row], factor);
    range.include(days[row]);
    show(row);
  });
  area.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show(rows.at(-1)));
  plots.forEach((plot, n) => followPointers(plot.parentNode, n));

  range.follow(draw);
  let lastWidth = area.clientWidth;
  new ResizeObserver(() => {
    if (area.clientWidth !== lastWidth) draw((lastWidth = area.clientWidth));
  }).observe(plots[0].parentNode);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw());
  for (const [moment, width] of [["beforeprint", PRINT_WIDTH], ["afterprint", undefined]]) {
    addEventListener(moment, () => {
      document.documentElement.classList.toggle("printing", moment === "beforeprint");
      draw(width);
    });
  }
}

const figures = [...document.querySelectorAll("figure.chart")];
const charts = figures.map((figure) => JSON.parse(figure.querySelector("script").textContent));
for (const chart of charts) {
  let day = 0;
  chart.days = chart.steps.map((step) => (day += step));
}
const pageRange = new DayRange(Math.min(...charts.map((c) => c.days[0])), Math.max(...charts.map((c) => c.days.at(-1))));
figures.forEach((figure) => (figure.hidden = false));
figures.forEach((figure, n) => {
  setUpControls(figure.querySelector(".controls"), pageRange);
  setUpChart(figure, charts[n], pageRange);
});
pageRange.followAddress();
