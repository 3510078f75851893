// A plane's picture and outlines: where they come from, and how they are drawn.
function planeSource() {
  const { step } = facts, [height, width] = facts.shape, cache = new Map();
  const stride = Math.floor((width - 1 - (step >> 1)) / step) + 1, KEPT = 12;
  const lines = $("#frames").textContent.split("\n").map(line => line.split(","));

  async function decode(frame, z) {
    const { revision } = facts, firstRow = firstRows[frame];
    const line = live ? await (await ask(`picture?frame=${frame}&z=${z}&revision=${revision}`)).text() : lines[frame][z + 1];
    const [jpeg, packed] = line.split(" "), picture = jpeg && new Image();
    if (picture) picture.src = `data:image/jpeg;base64,${jpeg}`;
    const [buffer] = await Promise.all([unzip(packed).arrayBuffer(), picture && picture.decode()]);
    const runs = new Uint32Array(buffer), count = runs.length / 3;
    const ranks = new Uint32Array(stride * Math.ceil(height / step)), outlines = new Map();
    for (let i = 0; i < count; i++) {
      runs[i] += i ? runs[i - 1] : 0;
      ranks.fill(runs[2 * count + i], runs[i], runs[i] + runs[count + i]);
    }
    for (let i = 0; i < count; i++) {
      const start = runs[i], length = runs[count + i], rank = runs[2 * count + i], row = firstRow + rank - 1;
      if (!outlines.has(row)) outlines.set(row, new Path2D());
      const path = outlines.get(row), y = Math.floor(start / stride), x = start % stride;
      for (const side of [x, x + length]) segment(path, side, y, side, y + 1);
      for (const [edge, beyond] of [[y, -stride], [y + 1, stride]]) {
        for (let from = 0, to = 0; from < length; from = ++to) {
          while (to < length && ranks[start + to + beyond] !== rank) to++;
          if (to > from) segment(path, x + from, edge, x + to, edge);
        }
      }
    }
    function rowAt(x, y) {
      const rank = x >= 0 && x < width && ranks[Math.floor(y / step) * stride + Math.floor(x / step)];
      return rank ? firstRow + rank - 1 : undefined;
    }
    return { frame, z, revision, picture, outlines, rowAt };
  }

  // Gives nothing if the plane could not be had, or is of an earlier revision.
  async function load(frame, z) {
    const key = [frame, z, facts.revision].join();
    if (!cache.has(key)) cache.set(key, decode(frame, z).catch(() => void cache.delete(key)));
    const wanted = cache.get(key);
    if (cache.size > KEPT) cache.delete(cache.keys().next().value);
    const plane = await wanted;
    return plane?.revision === facts.revision ? plane : undefined;
  }

  // `styleOf` gives a row's colour and width, or nothing to leave it out.
  function paint(canvas, plane, centre, s, styleOf) {
    const pen = penFor(canvas), brightness = $("#brightness").value;
    const [left, top] = [canvas.clientWidth / 2 - centre.x * s, canvas.clientHeight / 2 - centre.y * s];
    pen.fillRect(left, top, width * s, height * s);
    pen.filter = brightness === "1" ? "none" : `brightness(${brightness})`;
    if (plane.picture) pen.drawImage(plane.picture, left, top, width * s, height * s);
    pen.filter = "none";
    pen.save();
    pen.transform(s * step, 0, 0, s * step, left, top);
    pen.lineCap = "square";
    for (const [row, path] of plane.outlines) {
      const [strokeStyle, pixels] = styleOf(row) ?? [];
      if (strokeStyle) Object.assign(pen, { strokeStyle, lineWidth: pixels / (s * step) }).stroke(path);
    }
    pen.restore();
    pen.textAlign = "center";
    return { pen, at: ({ x, y }) => [left + (x + 0.5) * s, top + (y + 0.5) * s] };
  }

  function ring(pen, [x, y], radius, strokeStyle, dashed) {
    Object.assign(pen, { strokeStyle, lineWidth: 2 }).setLineDash(dashed ? [3, 6] : []);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 7);
    pen.stroke();
    pen.setLineDash([]);
  }

  return { load, paint, ring, slices: live ? facts.slices : lines[0].length - 1 };
}
