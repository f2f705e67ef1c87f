// The stale notice, the tables' order and filter, the heat strip and the correlation map.

// Checked every minute, since the page may stay open for days.
function watchStaleness(notice) {
  const check = () => {
    notice.hidden = Date.now() < Date.parse(notice.dataset.staleAt);
    const hours = Math.floor((Date.now() - Date.parse(notice.dataset.madeAt)) / 3600000);
    const [number, unit] = hours < 48 ? [hours, "hour"] : [Math.floor(hours / 24), "day"];
    notice.querySelector(".age").textContent = new Intl.RelativeTimeFormat("en").format(-number, unit);
  };
  check();
  setInterval(check, 60000);
}

// A cell's data-sort holds a number, except in a column marked data-text. Empty ones go last.
function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  const worstFirst = [...body.rows];

  function sortBy(header) {
    const isText = "text" in header.dataset;
    const [first, second] = isText ? ["ascending", "descending"] : ["descending", "ascending"];
    const order = { null: first, [first]: second, [second]: null }[header.ariaSort];
    for (const other of headers) other.ariaSort = other === header ? order : null;

    const sorted = `By ${header.querySelector("button").textContent}, ${order}`;
    table.previousElementSibling.textContent = order ? sorted : "Worst first";

    const key = (row) => (isText ? row.cells[0].textContent : row.cells[header.cellIndex]?.dataset.sort ?? "");
    const compare = (a, b) => (isText ? a.localeCompare(b) : a - b) * (order === "ascending" ? 1 : -1);
    const emptyLast = (a, b) => (a && b ? compare(a, b) : !a - !b);
    body.append(...(order ? [...worstFirst].sort((a, b) => emptyLast(key(a), key(b))) : worstFirst));
  }

  for (const header of headers) {
    header.querySelector("button")?.addEventListener("click", () => sortBy(header));
  }
}

// Going back, the browser refills a control without an event, just before it shows the page.
function follow(control, action) {
  control.addEventListener("input", action);
  addEventListener("pageshow", action);
}

// Keeps the markets whose row holds every word typed, in the table and in the heat strip.
function filterMarkets(filter) {
  const rows = [...filter.parentNode.querySelectorAll(".filter ~ .markets tbody tr")];
  const input = filter.querySelector("input");
  const plain = (text) => text.toLowerCase().replaceAll("−", "-");
  const words = rows.map((row) => plain(`${row.innerText} ${row.dataset.words}`));
  filter.hidden = rows.length < 2;
  follow(input, () => {
    const wanted = plain(input.value).split(/\s+/);
    rows.forEach((row, n) => (row.hidden = !wanted.every((word) => words[n].includes(word))));
    const hidden = new Set(rows.filter((row) => row.hidden).map((row) => row.querySelector("a").href));
    for (const link of document.querySelectorAll(".heat-row a")) link.parentNode.hidden = hidden.has(link.href);
    const count = `${rows.length - hidden.size} of ${rows.length} markets match “${input.value.trim()}”`;
    for (const note of document.querySelectorAll(".filtered")) note.textContent = hidden.size ? count : "";
  });
}

// Shown below the strip too, since a finger cannot hover for a tooltip.
function readOutCells(strip) {
  const days = strip.querySelectorAll("time");
  strip.addEventListener("pointerover", ({ target }) => {
    if (!target.matches(".cells i")) return;
    const name = target.parentNode.previousElementSibling.textContent;
    const day = days[[...target.parentNode.children].indexOf(target)].dateTime;
    target.title = strip.querySelector("output").textContent = `${name}, ${day}: ${target.textContent}`;
  });
}

// The map holds the pairs below the diagonal. Its history lists them column by column.
function slideCorrelations(map) {
  const history = Object.entries(JSON.parse(map.dataset.history));
  const rows = [...map.querySelector("tbody").rows];
  const cells = rows.flatMap((_, column) => rows.slice(column).map((row) => row.cells[column + 1]));
  const slider = Object.assign(map.querySelector("input"), { max: history.length - 1, value: history.length - 1 });
  const show = () => {
    const [day, hundredths] = history[slider.value];
    map.querySelector("output").textContent = slider.ariaValueText = day;
    hundredths.forEach((value, n) => {
      cells[n].textContent = value === null ? "–" : (value / 100).toFixed(2).replace("-", "−");
      cells[n].style.background = `color-mix(in srgb, var(--${value < 0 ? "blue" : "orange"}) ${0.55 * Math.abs(value)}%, var(--paper))`;
    });
  };
  follow(slider, show);
  slider.parentNode.hidden = false;
  show();
}

document.querySelectorAll(".correlations").forEach(slideCorrelations);
document.querySelectorAll("#stale").forEach(watchStaleness);
document.querySelectorAll("table.markets").forEach(makeSortable);
document.querySelectorAll(".filter").forEach(filterMarkets);
document.querySelectorAll("figure.heat").forEach(readOutCells);
