// The lists of what to check, of errors and of edits. An item is shown as a before and an after.
const ROLES = { found: "#ffffff", alternative: "#ff9f1a", truth: "#3ddc84" };
const NEW = -1, NO_ALTERNATIVE = -2;

// Keeps its place when it is filled again.
function listIn(id, header, texts, show) {
  const box = $(`#${id}`), PAGE = 200, note = add(box, "p"), table = add(box, "table");
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody"), more = add(box, "button", "Show more");
  let items = [], place = -1;
  ["", ...header].forEach(name => add(head, "th", name));

  function extend(count) {
    for (let i = body.rows.length; i < Math.min(count, items.length); i++) {
      const line = Object.assign(add(body, "tr"), { tabIndex: i ? -1 : 0, onclick: () => choose(i) });
      [i + 1, ...texts(items[i])].forEach(text => add(line, "td", text));
    }
    more.hidden = body.rows.length === items.length;
  }

  function choose(index, go = true) {
    const hadFocus = box.contains(document.activeElement);
    body.rows[place]?.classList.remove("chosen");
    place = Math.min(Math.max(index, 0), items.length - 1);
    extend(place + 1);
    body.rows[place]?.classList.add("chosen");
    if (box.hidden) return;
    body.rows[place]?.scrollIntoView({ block: "nearest" });
    if (hadFocus) body.rows[place]?.focus();
    show(items[place], go);
  }

  function fill(newItems, text) {
    items = newItems;
    note.textContent = text;
    table.hidden = !items.length;
    body.replaceChildren();
    extend(Math.max(PAGE, place + 1));
    if (place >= 0) choose(place, false);
  }

  more.onclick = () => extend(body.rows.length + PAGE);
  return { fill, step: (by, go) => (place >= 0 || by ? choose(place + by, go) : show()), item: () => items[place] };
}

// Marks are places with a role. The earliest frame of them is on the left.
async function compare(marks, question, go) {
  $("#item").hidden = !marks;
  if (!marks) return;
  $("#question").textContent = question;
  const [main] = marks, frames = marks.map(mark => mark.frame), last = Math.max(...frames);
  const isAlone = frames.every(frame => frame === last);
  const first = isAlone ? Math.max(last - !main.looksAhead, 0) : Math.max(...frames.filter(frame => frame < last));
  const reach = Math.max(2.5 * facts.cellSize, ...marks.map(({ x, y }) => facts.cellSize + Math.hypot(x - main.x, y - main.y)));
  if (go) visit(main, facts.rows.cell[main.row]);
  const token = (compare.latest = {}), shown = [first, isAlone ? Math.min(first + 1, facts.frames - 1) : last];
  for (const [side, frame] of shown.entries()) {
    const canvas = $("#sides").children[side], own = marks.find(mark => mark.frame === frame) ?? main;
    const plane = await planes.load(frame, sliceOf(own));
    if (!plane || token !== compare.latest) return;
    const s = Math.min(canvas.clientWidth, canvas.clientHeight) / (2 * reach);
    const markOf = row => marks.find(mark => mark.row === row);
    const { pen, at } = planes.paint(canvas, plane, main, s, row => (markOf(row) ? [ROLES[markOf(row).role], 2.5] : ["#6fa8ff", 0.7]));
    for (const mark of marks) {
      const isHere = mark.frame === frame, style = ROLES[mark.role], [x, y] = at(mark);
      // A mark of a third frame is dashed on the earlier side, and so is a cell with no other end.
      const isElsewhere = !isHere && (isAlone || (side === 0 && mark.frame < frame));
      if (isElsewhere || (isHere && !plane.outlines.has(mark.row))) planes.ring(pen, [x, y], 0.6 * facts.cellSize * s, style, !isHere);
      if (isHere && mark.row !== undefined) label(pen, facts.rows.cell[mark.row], x, y, style);
    }
    pen.textAlign = "left";
    label(pen, `frame ${frame}`, 6, 12, "white");
    canvas.dataset.frame = frame;
  }
}

function queueList() {
  const KINDS = { link: "doubtful link", division: "division", cycle: "impossible cycle", nowhere: "from nowhere", end: "ends mid-field" };
  const name = row => `cell ${facts.rows.cell[row]}`, inFrame = row => `${name(row)} of frame ${facts.rows.frame[row]}`;

  function question({ kind, row, source, sister, alternative }) {
    const asIs = {
      nowhere: () => `Is ${name(row)} new?`,
      end: () => `Does ${name(row)} end here?`,
      link: () => `Is it the same ${name(row)} in both?`,
    }[kind] ?? (() => `Does ${name(source)} divide into ${name(row)} and ${name(sister)}?`);
    if (alternative === NO_ALTERNATIVE) return asIs();
    if (alternative === NEW) return `${asIs()} Or else ${name(row)} on the right is new.`;
    return `${asIs()} Or else ${name(row)} ${kind === "end" ? "goes on as" : "follows"} the orange ${inFrame(alternative)}.`;
  }

  function show(item, go) {
    $("#answers").hidden = !live;
    if (!item) return compare();
    const ends = [[item.row, "found"], [item.source, "found"], [item.sister, "found"], [item.alternative, "alternative"]];
    const marks = ends.filter(([row]) => row >= 0).map(([row, role]) => ({ ...placeOf(row), role, looksAhead: item.kind === "end" }));
    compare(marks, question(item), go);
  }

  const list = listIn("queue", ["Chance of an error", "Frame", "Cell", ""],
    ({ chance, row, kind }) => [`${Math.round(100 * chance)}%`, facts.rows.frame[row], facts.rows.cell[row], KINDS[kind]], show);

  function refresh() {
    const { queue } = facts, errors = queue.reduce((sum, item) => sum + item.chance, 0);
    let sum = 0;
    const most = queue.findIndex(item => (sum += item.chance) >= 0.8 * errors) + 1;
    const done = live ? `${counted(facts.steps.length, "step")} done. ` : "";
    const left = `Roughly ${counted(Math.round(errors), "error")} left, most of them in the first ${most}. ↓ and ↑ go through them.`;
    $("[data-tab=queue]").textContent = `To check (${queue.length.toLocaleString("en")})`;
    list.fill(queue, done + (queue.length ? left : "Nothing stands out."));
  }
  return { ...list, refresh };
}

function errorList() {
  const KINDS = {
    FN: "missed cell", NS: "merged cells", FP: "false cell",
    EA: "missing link", ED: "false link", EC: "link of the wrong kind",
  };
  const MEANINGS = {
    SEG: "outlines' overlap", DET: "cells found", TRA: "cells and links", LNK: "links alone", OP_CSB: "mean of SEG and DET",
    OP_CTB: "mean of SEG and TRA", BIO: "tracks, divisions, cycles", CT: "complete tracks", "BC(1)": "divisions found",
  };
  const scores = add($("#errors"), "dl");
  for (const [name, value] of Object.entries(facts.scores ?? {})) {
    const item = add(scores, "div");
    add(item, "dt", `${name}: ${MEANINGS[name]}`);
    add(item, "dd", value === null ? "–" : value.toFixed(3));
  }

  function mark(frame, position, ownLabel, role) {
    const [x, y, z] = position.toReversed(), distance = row => Math.hypot(facts.rows.x[row] - x, facts.rows.y[row] - y);
    const row = role === "truth" ? nearest(rowsIn(frame), distance) : rowsIn(frame).find(row => facts.rows.label[row] === ownLabel);
    return { frame, x, y, z, role, row: distance(row) < facts.cellSize / 2 ? row : undefined };
  }

  function marksOf(error) {
    const role = error.kind === "FN" || error.kind === "EA" ? "truth" : "found", end = mark(error.frame, error.position, error.label, role);
    if (error.kind === "FN") end.row = undefined;
    return error.from_position ? [end, mark(error.from_frame, error.from_position, error.from_label, role)] : [end];
  }

  function show(error, go) {
    $("#answers").hidden = true;
    if (!error) return compare();
    const marks = marksOf(error), { row } = marks[0], source = facts.rows.previous[row];
    const missing = facts.errors.filter(other => other.kind === "EA" && other.frame === error.frame).map(marksOf);
    if (error.kind === "ED") marks.push(...missing.filter(([end]) => end.row === row).map(([, origin]) => origin));
    if (error.kind === "EA" && source >= 0) marks.push({ ...placeOf(source), role: "found" });
    compare(marks, `A ${KINDS[error.kind]}. White is the result, and green the truth.`.replace("A merged", "Merged"), go);
  }

  const list = listIn("errors", ["Error", "Cost", "Frame", "Cell"],
    error => [`${KINDS[error.kind]} (${error.kind})`, error.cost, error.frame, facts.rows.cell[marksOf(error)[0].row] ?? "–"], show);
  Object.assign($("[data-tab=errors]"), { hidden: !facts.scores, textContent: facts.errors ? `Scores and errors (${facts.errors.length})` : "Scores" });
  list.fill(facts.errors ?? [], facts.errors ? "1 is the best score. The errors are against the truth, costliest first." : "The truth has only outlines, so no errors are listed.");
  return list;
}

function editList() {
  const list = listIn("edits", ["Edit", ""], ({ text, problem }) => [text, problem && `no longer fits: ${problem}`], (step, go) => {
    compare();
    if (step && go) step.place.y === undefined ? update({ frame: step.place.frame }) : visit(step.place);
  });

  function refresh() {
    const steps = facts.steps ?? [], unfit = steps.filter(step => step.problem).length;
    Object.assign($("[data-tab=edits]"), { hidden: !live, textContent: `Edits (${steps.length}${unfit ? `, ${unfit} unfit` : ""})` });
    list.fill(steps.toReversed(), `The latest first. Checked frames: ${facts.checked?.join(", ") || "none"}. B takes the chosen edit back.`);
  }
  return { ...list, refresh };
}
