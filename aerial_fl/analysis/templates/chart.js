// Line charts. A series is {points: [[x, y]], colour, name, dash, width, dots, band: [[x, low, high]], limit}.
// A limit is labelled where it ends; a name goes in the caption.
const CHART = { height: 200, left: 46, right: 10, top: 10, bottom: 34 };

const stroke = (series) => ({
  fill: "none",
  stroke: series.colour,
  "stroke-width": series.width ?? 2,
  "stroke-dasharray": series.dash,
  "stroke-linejoin": "round",
});
const swatch = (series) =>
  svg("svg", { class: "swatch" }, svg("path", { d: "M0 5H26", ...stroke(series), "stroke-width": 2.5 }));

function lineThrough(points, x, y) {
  let pen = "M";
  return points
    .map(([across, up]) => {
      const piece = known(up) ? `${pen}${x(across).toFixed(1)} ${y(up).toFixed(1)}` : "";
      pen = known(up) ? "L" : "M";
      return piece;
    })
    .join("");
}

function axisRange(values, { from, to, whole }, count) {
  let [low, high] = extent([...values, from, to]);
  if (high - low <= 1e-9 * Math.abs(high)) {
    const pad = whole ? 0.5 : Math.abs(high) / 10 || 1;
    [low, high] = [known(from) ? low : low - pad, high + pad];
  }
  const step = Math.max(whole ? 1 : 0, niceStep(high - low, count));
  return { low, high, step };
}

/** An axis's ticks share one prefix, which goes in its label. */
function axisUnit({ label, unit, prefix, scale = 1 }, { low, high }) {
  const steps = prefix ? Math.floor(Math.log10(Math.max(-low, high) / 2) / 3) : 0;
  const shown = prefix ? prefixed(1000 ** steps, unit).split(" ") : ["1", unit];
  const factor = (scale * Number(shown[0].replaceAll(",", ""))) / 1000 ** steps;
  return { label: unit ? `${label} (${shown[1]})` : label, text: (value) => plain(value * factor, 6) };
}

function drawSeries(series, x, y) {
  const points = series.points.filter(([, up]) => known(up));
  const band = (series.band ?? []).filter(([, low]) => known(low));
  const outline = [...band.map(([at, low]) => [at, low]), ...band.map(([at, , high]) => [at, high]).reverse()];
  const lone = (_, at, all) => !known(all[at - 1]?.[1]) && !known(all[at + 1]?.[1]);
  const dotted = series.limit ? [] : series.dots && points.length <= 40 ? points : series.points.filter(lone);
  const dots = dotted.map((point) => lineThrough([point], x, y)).filter(Boolean).map((move) => `${move}h0`);
  const last = points.at(-1);
  return [
    svg("path", { d: lineThrough(outline, x, y), fill: series.colour, opacity: 0.14 }),
    svg("path", { d: lineThrough(series.points, x, y), ...stroke(series) }),
    svg("path", { d: dots.join(""), stroke: series.colour, "stroke-width": 2.6 * (series.width ?? 2), "stroke-linecap": "round" }),
    series.limit && last ? svg("text", { class: "limit", x: x(last[0]), y: y(last[1]) + 13, "text-anchor": "end" }, series.limit) : "",
  ];
}

/** Fills `figure`, and returns a function that moves the chart's cursor to an x. */
function drawChart(figure, { x: xAxis, y: yAxis, series }) {
  const points = series.flatMap((one) => one.points);
  if (!series.some((one) => !one.limit && one.points.some(([, up]) => known(up)))) {
    figure.replaceChildren(html("figcaption", {}, yAxis.label), html("p", { class: "caption" }, "Nothing was recorded."));
    return () => {};
  }
  const { height, left, right, top, bottom } = CHART;
  const width = figure.clientWidth;
  const bounds = series.flatMap((one) => (one.band ?? []).flatMap(([, low, high]) => [low, high]));
  const across = axisRange(points.map(([at]) => at), xAxis, width / 65);
  const up = axisRange([...points.map(([, value]) => value), ...bounds], yAxis, 5);
  up.low = Math.floor(up.low / up.step + 1e-9) * up.step;
  up.high = Math.ceil(up.high / up.step - 1e-9) * up.step;
  const x = (value) => left + ((value - across.low) / (across.high - across.low)) * (width - left - right);
  const y = (value) => height - bottom - ((value - up.low) / (up.high - up.low)) * (height - top - bottom);
  const [xUnit, yUnit] = [axisUnit(xAxis, across), axisUnit(yAxis, up)];

  const cursor = svg("line", { y1: top, y2: height - bottom, stroke: colour("ink"), opacity: 0 });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${yUnit.label} against ${xUnit.label}` },
    ...multiples(up.step, up.low, up.high).flatMap((value) => [
      svg("path", { d: `M${left} ${y(value)}H${width - right}`, stroke: colour("line") }),
      svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, yUnit.text(value)),
    ]),
    ...multiples(across.step, across.low, across.high).map((value) =>
      svg("text", { x: Math.min(x(value), width - 3 * xUnit.text(value).length), y: height - bottom + 16, "text-anchor": "middle" }, xUnit.text(value)),
    ),
    svg("text", { x: (left + width - right) / 2, y: height - 3, "text-anchor": "middle" }, xUnit.label),
    cursor,
    ...series.flatMap((one) => drawSeries(one, x, y)),
  );
  const names = series.filter((one) => one.name).map((one) => html("span", {}, swatch(one), one.name));
  figure.replaceChildren(html("figcaption", {}, yUnit.label, ...names), picture);
  return (value) => {
    const inside = known(value) && value >= across.low && value <= across.high;
    filled(cursor, inside ? { x1: x(value), x2: x(value), opacity: 0.3 } : { opacity: 0 }, []);
  };
}

/** Draws a chart a specification in `container`, in place of those before. Returns their cursors. */
function drawCharts(container, specifications) {
  const figures = specifications.map((_, at) => container.querySelectorAll("figure")[at] ?? container.appendChild(html("figure")));
  return specifications.map((specification, at) => drawChart(figures[at], specification));
}

const ROUNDS = { key: "round", label: "Round", whole: true };
const ACCURACY = { label: "Test accuracy", unit: "%", scale: 100 };
const PROGRESS_AXES = [
  ROUNDS,
  { key: "time_s", label: "Model time", unit: "s", from: 0 },
  { key: "energy_j", label: "Fleet energy", unit: "J", prefix: true, from: 0 },
];
