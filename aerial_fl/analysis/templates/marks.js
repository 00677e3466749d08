// Each family of outcomes has a shape as well as a colour. The paths span -1 to 1.
const SHAPES = Object.fromEntries(
  Object.entries({
    counted: "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
    lost: "M-1-.5L-.5-1L0-.5L.5-1L1-.5L.5 0L1 .5L.5 1L0 .5L-.5 1L-1 .5L-.5 0Z",
    rejected: "M0-1.2L1.2 0L0 1.2L-1.2 0Z",
    barred: "M-.9-.9H.9V.9H-.9Z",
    battery: "M-1.15-.85H1.15L0 1.15Z",
    held: "M-.9-1h.7v2h-.7ZM.2-1h.7v2h-.7Z",
    other: "M-1-.4H1V.4H-1Z",
  }).map(([family, outline]) => [family, { outline, path: new Path2D(outline), colour: colour(family) }]),
);
const shapeOf = (outcome) => SHAPES[data.outcomes[outcome].family];
const mark = (shape) =>
  svg("svg", { class: "mark", viewBox: "-1.2 -1.2 2.4 2.4" }, svg("path", { d: shape.outline, fill: shape.colour }));

function stamp(pen, path, x, y, radius, fill, halo = 0) {
  pen.save();
  pen.translate(x, y);
  pen.scale(radius, radius);
  Object.assign(pen, { fillStyle: fill, strokeStyle: "#fff", lineWidth: halo / radius, lineJoin: "round" });
  if (halo) pen.stroke(path);
  pen.fill(path);
  pen.restore();
}

/** Clears a canvas at the screen's resolution, and returns a pen that draws in CSS pixels. */
function freshPen(canvas, height) {
  const [width, ratio] = [canvas.clientWidth, devicePixelRatio];
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  return Object.assign(pen, { font: `12px ${pageStyle.fontFamily}`, textBaseline: "middle" });
}

const shortened = (text, most = 18) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
