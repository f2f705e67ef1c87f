// One panel of a chart, as Plotly's traces and layout. The data is described in chart_data.py.

const MARGIN = { t: 8, r: 8, b: 26, l: 52, autoexpand: false };
const LABEL_SIZE = 12;
const LABEL_HEIGHT = 16;
const MOST_LABELS = 40;

const pageStyle = getComputedStyle(document.documentElement);
const colourOf = (name, opacity = "") => pageStyle.getPropertyValue(`--${name}`).trim() + opacity;
const ruler = document.createElement("canvas").getContext("2d");
// As text: Plotly would read a number in the local time zone.
const instant = (day) => new Date(day * DAY).toISOString().slice(0, 19);

function linearScale(from, to, start, end) {
  return (value) => start + ((value - from) / (to - from)) * (end - start);
}

// The rows with a value; and where `step` rows share a pixel, only their lowest and their highest.
function thinned(series, rows, step) {
  const kept = [];
  for (let n = 0; n < rows.length; n += step) {
    const some = rows.slice(n, n + step).filter((row) => series[row] !== null);
    const ends = [1, -1].map((side) => smallest(some, (row) => side * series[row]));
    if (some.length) kept.push(...new Set(ends.sort((a, b) => a - b)));
  }
  return kept;
}

function tracesOf(layer, days, rows, width) {
  const { values, low, high, shape } = layer;
  const [step, dayWidth] = [Math.ceil(rows.length / width / 1.5), width / rows.length];
  const color = colourOf(layer.colour);
  const trace = (series, look) => {
    const kept = thinned(series, rows, step);
    return { x: kept.map((row) => instant(days[row])), y: kept.map((row) => series[row]), mode: "lines", ...look };
  };
  const edge = { line: { width: 0 }, fillcolor: colourOf(layer.colour, "33") };
  const isCrowded = dayWidth < 1;

  const traces = [];
  if (shape === "area") traces.push(trace(values, { ...edge, fill: "tozeroy" }));
  else if (shape === "bars" && !isCrowded) {
    const bars = trace(low, { type: "bar", marker: { color, line: { width: 0 } }, width: DAY * Math.min(0.65, 6 / dayWidth) });
    traces.push({ ...bars, base: bars.y, y: thinned(low, rows, 1).map((row) => high[row] - low[row]) });
  } else if (low && shape !== "bars") traces.push(trace(low, edge), trace(high, { ...edge, fill: "tonexty" }));

  if (shape === "dots" && !isCrowded) {
    traces.push(trace(values, { mode: "markers", marker: { color, size: Math.min(1.2 + 0.5 * dayWidth, 6) } }));
  } else if (shape === "rings" && !isCrowded) {
    traces.push(trace(values, { mode: "markers", marker: { color, size: 10, symbol: "circle-open" } }));
  } else if (["dots", "line", "dashed"].includes(shape)) {
    const width = shape === "dots" ? 0.5 : isCrowded ? 1 : 1.7;
    traces.push(trace(values, { line: { color, width, dash: shape === "dashed" ? "4px,2px" : "solid" } }));
  }
  return traces;
}

function seriesOf(panel, shapes) {
  const layers = panel.layers.filter((layer) => shapes.includes(layer.shape));
  return layers.flatMap((layer) => [layer.values, layer.low, layer.high]).filter(Boolean);
}

function valueLimits(panel, rows, marks) {
  if (panel.scale) return panel.scale;
  let [low, high] = [panel.baseline, panel.baseline];
  for (const series of seriesOf(panel, ["line", "dashed", "dots", "band", "area", "bars"])) {
    for (const row of rows) [low, high] = [Math.min(low, series[row] ?? low), Math.max(high, series[row] ?? high)];
  }
  const span = high - low || 1;
  const forLabels = (side) => (marks.some((mark) => side * mark.value > 0) ? 0.15 : 0);
  return [low < panel.baseline ? low - span * (0.04 + forLabels(-1)) : low, high + span * (0.05 + forLabels(1))];
}

// Marks come most important first. A label goes below a fall or above a rise, clear of the data and
// of other labels. One without room loses its name, or else is left out.
function labelsOf(panel, marks, days, rows, { x, y, left, right }) {
  const reach = { "-1": [], 1: [] }; // for falls and for rises: how far the data goes at each pixel
  for (const series of marks.length ? seriesOf(panel, ["dots", "bars"]) : []) {
    for (const row of rows) {
      const [side, column] = [series[row] < 0 ? -1 : 1, Math.round(x(days[row]))];
      reach[side][column] = Math.max(reach[side][column] ?? 0, Math.abs(series[row]));
    }
  }
  ruler.font = `${LABEL_SIZE}px ${getComputedStyle(document.body).fontFamily}`;
  const placed = [];
  function place(mark, words, share, line) {
    const [side, at, width] = [mark.value < 0 ? -1 : 1, x(days[mark.row]), ruler.measureText(words).width + 8];
    const start = Math.max(left, Math.min(at - share * width, right - width));
    const farthest = Math.max(Math.abs(mark.value), ...reach[side].slice(start - 3, start + width + 3).filter(Boolean));
    const middle = y(side * farthest) - side * (line + 1) * LABEL_HEIGHT;
    const isFar = words === mark.size && Math.abs(middle - y(mark.value)) > 3 * LABEL_HEIGHT;
    const isOutside = middle < MARGIN.t + 7 || middle > panel.height - MARGIN.b - 7 || start + width > right;
    const clashes = (other) => {
      const beyond = side * (other.middle - middle); // above zero when this one lies farther out
      if (other.side !== side) return false;
      if (Math.abs(beyond) < LABEL_HEIGHT) return start < other.start + other.width && other.start < start + width;
      return beyond > 0 ? at > other.start && at < other.start + other.width : other.at > start && other.at < start + width;
    };
    return !isFar && !isOutside && !placed.some(clashes) && placed.push({ mark, words, side, at, start, width, middle });
  }
  // Behind a larger shock, a mark's label would seem to be that one's.
  const hides = (other, mark) =>
    Math.abs(x(days[other.row]) - x(days[mark.row])) < 10 && Math.sign(mark.value) * (y(mark.value) - y(other.value)) > 8;
  const standsOut = (mark) => !marks.some((other) => hides(other, mark));
  for (const mark of marks.filter(standsOut).slice(0, MOST_LABELS)) {
    const tryWords = (words) => [0, 1, 2].some((line) => [0.5, 1, 0].some((share) => place(mark, words, share, line)));
    [mark.label, mark.size].some(tryWords);
  }
  return placed;
}

// Returns the scales, for the read-out and the gestures.
function drawPanel(plot, panel, days, rows, range, width) {
  const marks = panel.marks.filter((mark) => days[mark.row] >= range.from && days[mark.row] <= range.to);
  const [left, right, limits] = [MARGIN.l + 6, width - MARGIN.r - 6, valueLimits(panel, rows, marks)];
  const scales = {
    left, right, marks,
    x: linearScale(range.from, range.to, left, right),
    day: linearScale(left, right, range.from, range.to),
    y: linearScale(...limits, panel.height - MARGIN.b, MARGIN.t),
  };
  const traces = panel.layers.flatMap((layer) => tracesOf(layer, days, rows, right - left));
  const size = marks.map((mark) => (rows.length > width ? 5 : 8) + 2 * mark.extreme);
  traces.push({
    x: marks.map((mark) => instant(days[mark.row])), y: marks.map((mark) => mark.value), mode: "markers",
    marker: { symbol: "diamond", size, opacity: 1, color: colourOf("orange"), line: { color: colourOf("paper"), width: 0.8 } },
  });

  const labels = labelsOf(panel, marks, days, rows, scales);
  const value = linearScale(panel.height - MARGIN.b, MARGIN.t, ...limits);
  const layout = {
    width, height: panel.height, margin: MARGIN, showlegend: false,
    paper_bgcolor: "transparent", plot_bgcolor: "transparent",
    font: { family: getComputedStyle(document.body).fontFamily, size: LABEL_SIZE, color: colourOf("muted") },
    xaxis: {
      type: "date", range: [MARGIN.l, width - MARGIN.r].map((pixel) => instant(scales.day(pixel))),
      showgrid: false, ticks: "outside", tickcolor: colourOf("faint"), tickangle: 0, nticks: Math.round(width / 85),
      tickformatstops: [[[0, 20 * DAY], "%-d %b"], [[20 * DAY, "M11"], "%b %Y"], [["M11", null], "%Y"]]
        .map(([dtickrange, value]) => ({ dtickrange, value })),
    },
    yaxis: { range: limits, ticksuffix: panel.unit, gridcolor: colourOf("rule"), zerolinecolor: colourOf("faint") },
    annotations: labels.map(({ words, start, width, middle }) => ({
      // Plotly reads tags in text, and an event's name is the user's.
      text: words.replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
      x: instant(scales.day(start + width / 2)), y: value(middle), showarrow: false, font: { color: colourOf("ink") },
    })),
    shapes: labels.map(({ mark, side, middle }) => ({
      type: "line", x0: instant(days[mark.row]), x1: instant(days[mark.row]), y0: mark.value, y1: value(middle + 7 * side),
      line: { color: colourOf("orange"), width: 1, dash: "1.5px,2px" },
    })),
  };
  Plotly.react(plot, traces, layout, { staticPlot: true });
  return scales;
}
