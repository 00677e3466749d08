// What the charts of a run show.
const MOST_LINES = 24;
const OTHERS = "#b4becd";
const column = (rows, x, y) => rows.map((row) => [row[x], row[y]]);

const learningCharts = () =>
  PROGRESS_AXES.map((x) => ({
    x,
    y: { ...ACCURACY, label: "Accuracy" },
    series: [
      { points: column(data.curve, x.key, "validation_accuracy"), colour: colour("other"), dash: "4 3", width: 1.3, name: "validation" },
      { points: column(data.curve, x.key, "test_accuracy"), colour: colour("counted"), dots: true, name: "test" },
    ],
  }));

/** A line a drone, or for a large fleet its median and its 5th to 95th percentiles. */
function fleetSeries(key) {
  if (data.ids.length <= MOST_LINES) return data.ids.map((_, drone) => ({ points: droneLine(key, drone), colour: OTHERS, width: 1.1 }));
  const spread = data.frames.map((frame) => {
    const sorted = Float64Array.from(frame[key].filter(known)).sort();
    return [frame.round, ...[0.05, 0.95, 0.5].map((share) => sorted[Math.round(share * (sorted.length - 1))])];
  });
  return [{ points: spread.map(([round, , , median]) => [round, median]), band: spread, colour: colour("other"), width: 1.3 }];
}

const droneLine = (key, drone) => data.frames.map((frame) => [frame.round, frame[key][drone]]);

function droneCharts(picked) {
  const reach = data.frames.length > 1 ? [0] : [-0.5, 0.5];
  const limit = (name, value) => ({
    points: data.frames.flatMap((frame) => reach.map((offset) => [frame.round + offset, value(frame)])),
    colour: colour("ink"),
    dash: "5 4",
    width: 1.1,
    limit: name,
  });
  const chart = (key, y, ...limits) => ({
    x: ROUNDS,
    y,
    series: [
      ...fleetSeries(key),
      { points: droneLine(key, picked), colour: colour("counted"), dots: true, name: shortened(data.ids[picked]) },
      ...limits,
    ],
  });
  return [
    chart("trust", { label: "Trust", from: 0, to: 1 },
      limit("authenticated from", () => data.admission.authenticated_from),
      limit("hostile up to", () => data.admission.hostile_up_to)),
    chart("sinr_db", { label: "SINR at the fog", unit: "dB" }, limit("threshold", (frame) => frame.threshold_db)),
    chart("power_w", { label: "Transmit power", unit: "W", prefix: true, from: 0 }, limit("cap", () => data.max_power_w[picked])),
    chart("battery_j", { label: "Battery", unit: "J", prefix: true, from: 0 }, limit("reserve", () => data.reserve_j[picked])),
  ];
}

const listeningCharts = () => [
  {
    x: ROUNDS,
    y: { label: "Uploads", from: 0, whole: true },
    series: [
      { points: column(data.fleet, "round", "sent"), colour: colour("other"), dash: "4 3", width: 1.3, name: "sent" },
      { points: column(data.fleet, "round", "decoded"), colour: colour("lost"), dots: true, name: "decoded" },
      { points: column(data.fleet, "round", "read"), colour: colour("barred"), name: "read" },
    ],
  },
  {
    x: ROUNDS,
    y: { label: "The fleet's secrecy rate", unit: "bit/s", prefix: true, from: 0 },
    series: [{ points: column(data.fleet, "round", "secrecy_rate_bps"), colour: colour("counted"), dots: true }],
  },
];
