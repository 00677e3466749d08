// The grid of outcomes: a row a drone, a column a round.
const GRID = { axis: 22, tallest: 700, legible: 11 };

const gridSorted = GRID.tallest / data.ids.length < GRID.legible;

/** Rows too thin to be named are sorted, so that drones with like fates form bands. */
const gridOrder = (() => {
  const order = data.ids.map((_, drone) => drone);
  if (!gridSorted) return order;
  const families = Object.keys(SHAPES);
  const rank = data.outcomes.map(({ family }) => families.indexOf(family));
  const fates = order.map((drone) => data.frames.reduce((sum, frame) => sum + rank[frame.outcome[drone]], 0));
  return order.sort((one, other) => fates[one] - fates[other]);
})();

function gridLayout(canvas) {
  const rowHeight = Math.max(1, Math.min(26, GRID.tallest / data.ids.length));
  const left = Math.min(116, canvas.clientWidth / 4);
  return { rowHeight, left, columnWidth: Math.min(280, (canvas.clientWidth - left - 2) / data.frames.length) };
}

function drawGrid(canvas, current, picked) {
  const { rowHeight, left, columnWidth } = gridLayout(canvas);
  const height = rowHeight * data.ids.length;
  const pen = freshPen(canvas, height + GRID.axis + 2);
  const roomy = Math.min(rowHeight, columnWidth) >= GRID.legible;
  const [gapX, gapY] = [columnWidth >= 6 ? 2 : 0, rowHeight >= 6 ? 2 : 0];
  pen.translate(0, 2);
  data.frames.forEach((frame, at) => {
    const [x, next] = [at, at + 1].map((column) => Math.round(left + column * columnWidth));
    gridOrder.forEach((drone, row) => {
      const shape = shapeOf(frame.outcome[drone]);
      const [y, below] = [row, row + 1].map((line) => Math.round(line * rowHeight));
      // Most cells counted, so those are pale and the exceptions stand out.
      const counted = shape === SHAPES.counted;
      pen.fillStyle = counted ? "#d3e6f3" : shape.colour;
      pen.fillRect(x, y, Math.max(1, next - x - gapX), Math.max(1, below - y - gapY));
      const radius = Math.min(rowHeight, columnWidth) * (counted ? 0.14 : 0.2);
      if (roomy) stamp(pen, shape.path, (x + next - gapX) / 2, (y + below - gapY) / 2, radius, counted ? shape.colour : "#fff");
    });
  });

  Object.assign(pen, { fillStyle: colour("muted"), textAlign: "center" });
  const every = Math.ceil(44 / columnWidth);
  for (let at = 0; at < data.frames.length - every / 2; at += every) {
    pen.fillText(data.frames[at].round, left + (at + 0.5) * columnWidth, height + 12);
  }
  pen.textAlign = "right";
  pen.fillText("round", left - 14, height + 12);
  gridOrder.forEach((drone, row) => {
    if (gridSorted && drone !== picked) return;
    Object.assign(pen, { fillStyle: colour("ink"), font: `${drone === picked ? "bold " : ""}12px ${pageStyle.fontFamily}` });
    pen.fillText(shortened(data.ids[drone], 14), left - 10, Math.max(5, Math.min(height - 4, (row + 0.5) * rowHeight)), left - 12);
  });
  Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 1.5 });
  pen.strokeRect(left + current * columnWidth - 1, -1, columnWidth, height);
  pen.fillRect(left - 6, gridOrder.indexOf(picked) * rowHeight, 3, Math.max(3, rowHeight - gapY));
}

function cellOfGrid(canvas, event) {
  const { rowHeight, left, columnWidth } = gridLayout(canvas);
  const at = Math.floor((event.offsetX - left) / columnWidth);
  const drone = gridOrder[Math.floor((event.offsetY - 2) / rowHeight)];
  return data.frames[at] && known(drone) ? { at, drone } : null;
}
