// Editing, which needs the server. A tool gathers its clicks, and sends its edits as one step.
async function ask(address, body) {
  const response = await fetch(address, body && { method: "POST", body: JSON.stringify(body), keepalive: address === "save" })
    .catch(() => Promise.reject(new Error("The server has stopped. Your edits are kept: start ctc review again.")));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function notify(text = "", isFault = false) {
  $("#notice").textContent = text;
  $("#notice").classList.toggle("fault", isFault);
}

function editingTools() {
  const pixel = ({ frame, x, y, z }, to = "") => ({ [`${to}frame`]: frame, [`${to}x`]: x, [`${to}y`]: y, [`${to}z`]: facts.slices ? z : null });
  const link = (one, other) => ({ action: "link", row: Math.min(one, other), to_row: Math.max(one, other) });
  const ofCell = action => ({ cells: 1, edits: ([{ row }]) => [{ action, row }] });
  // `cells` and `points` are how many clicks a tool needs. The selected cell is its first cell.
  const TOOLS = {
    l: { name: "Link", cells: 2, hint: "the same cell in another frame", edits: ([a, b]) => [link(a.row, b.row)] },
    u: { name: "Unlink", cells: 1, edits: ([{ row }]) => [{ action: "unlink", row: sourceOf(row), to_row: row }] },
    v: { name: "Divide", cells: 3, hint: "both daughters in a later frame", edits: ([mother, ...two]) => two.map(({ row }) => ({ action: "link", row: mother.row, to_row: row })) },
    x: { name: "Delete", ...ofCell("delete") },
    k: { name: "Delete track", ...ofCell("delete_track") },
    m: { name: "Merge", cells: 2, hint: "its other part", edits: ([a, b]) => [{ action: "merge", row: a.row, to_row: b.row }] },
    s: { name: "Split", points: 2, hint: "the middle of each of the two cells", edits: ([a, b]) => [{ action: "split", ...pixel(a), ...pixel(b, "to_") }] },
    a: { name: "Add", points: 1, hint: "the middle of the missed cell", edits: ([at]) => [{ action: "add", ...pixel(at) }] },
    d: {
      name: "Draw", points: Infinity, hint: "the outline's corners and press D, or drag around the cell",
      edits: all => [{ action: "draw", ...pixel(all[0]), outline: all.map(({ x, y }) => `${y.toFixed(1)} ${x.toFixed(1)}`).join(" ") }],
    },
  };
  let tool, clicks = [], busy = false;

  function sourceOf(row) {
    if (facts.rows.previous[row] < 0) throw new Error("This cell follows none.");
    return facts.rows.previous[row];
  }

  async function send(request, thenShow) {
    if (busy) return;
    document.body.dataset.busy = busy = true;
    try {
      refresh(await (await ask("change", { revision: facts.revision, ...request() })).json());
      notify();
      if (thenShow) lists.queue.step(0);
    } catch (error) {
      await catchUp();
      notify(error.message, true);
    }
    document.body.dataset.busy = busy = false;
  }

  async function catchUp() {
    try {
      const known = facts.revision;
      if ((await (await ask("revision")).json()) === known) return;
      const latest = await (await ask("facts")).json();
      if (facts.revision !== known) return;
      choose();
      refresh(latest);
    } catch (error) {
      notify(error.message, true);
    }
  }

  function choose(next) {
    [tool, clicks] = [next, []];
    for (const each of Object.values(TOOLS)) each.button.ariaPressed = each === tool;
    notify();
    if (tool?.points && facts.slices && state.z < 0) update({ z: sliceOf(state.mark ?? { z: facts.slices / 2 }) });
    const row = rowOf(state.cell, state.frame);
    if (tool?.cells && row !== undefined) takes(placeOf(row));
    else if (tool) notify(`${tool.name}: click ${tool.cells ? "a cell" : tool.hint}. Esc cancels.`);
    if (tool) $("#movie").focus();
    movie.draw();
  }

  function takes(click) {
    if (!tool) return false;
    if (tool.cells && click.row === undefined) return true;
    clicks.push(click);
    if (clicks.length === (tool.cells ?? tool.points)) finish();
    else notify(`${tool.name}: click ${tool.hint}. Esc cancels.`);
    movie.draw();
    return true;
  }

  function finish() {
    const [{ edits }, made] = [tool, clicks];
    choose();
    if (made.length) send(() => ({ edits: edits(made) }));
  }

  function answer(edits) {
    const item = !$("#queue").hidden && lists.queue.item();
    if (item) send(() => ({ edits: edits(item) }), true);
    else notify("Choose an item under To check first.");
  }

  function accepted({ kind, row, source, sister }) {
    if (source < 0) return [{ action: kind === "end" ? "end" : "new", row }];
    return [row, sister].filter(each => each >= 0).map(each => link(source, each));
  }

  function alternative({ row, alternative }) {
    if (alternative === NO_ALTERNATIVE) throw new Error("There is no alternative nearby.");
    return [alternative === NEW ? { action: "new", row } : link(alternative, row)];
  }

  function check() {
    const step = facts.steps.findLast(({ text }) => text === `check at frame ${state.frame}`);
    send(() => (step ? { history: "take back", step: step.step } : { edits: [{ action: "check", frame: state.frame }] }));
  }

  const keys = {};
  function offer(key, name, parent, act) {
    keys[key] = act;
    const button = Object.assign(add($(parent), "button", name), { onclick: act });
    add(button, "kbd", key.toUpperCase());
    return button;
  }

  for (const [key, each] of Object.entries(TOOLS)) {
    each.button = offer(key, each.name, "#tools", () => (tool !== each ? choose(each) : key === "d" ? finish() : choose()));
  }
  const checked = offer("c", "Frame is checked", "#tools", check);
  const undo = offer("z", "Undo", "#tools", () => send(() => ({ history: "undo" })));
  const redo = offer("r", "Redo", "#tools", () => send(() => ({ history: "redo" })));
  offer("y", "Yes, accept", "#answers", () => answer(accepted));
  offer("t", "Take the alternative", "#answers", () => answer(alternative));
  const takeBack = offer("b", "Take back", "#edits", () => {
    const chosen = !$("#edits").hidden && lists.edits.item();
    if (chosen) send(() => ({ history: "take back", step: chosen.step }));
  });
  keys.escape = () => choose();

  function draw() {
    checked.ariaPressed = facts.checked?.includes(state.frame);
    undo.disabled = takeBack.disabled = !facts.steps?.length;
    redo.disabled = !facts.canRedo;
  }

  if (live) {
    $("#tools").hidden = false;
    setInterval(() => busy || document.hidden || catchUp(), 1500);
    // Whoever leaves the page may next read the result's files.
    document.onvisibilitychange = () => document.hidden && ask("save", {}).catch(() => {});
  }
  return { keys: live ? keys : {}, takes, finish, draw, clicks: () => clicks, isDrawing: () => tool === TOOLS.d };
}
