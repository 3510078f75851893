// The keyboard. What a focused control does with a key by itself comes first.
function bindKeys() {
  const HELP = [
    ["← →", "the frame before or after"], ["Space", "play"], ["↑ ↓", "through the open list, or the trees"],
    ["Shift + arrows", "move the picture under its crosshair"], ["Enter", "click at the crosshair"], ["+ − 0", "zoom in, out, and fit"],
    [", .", "the frame's cells, one by one"], ["P", "the cell's mother"], ["G", "go to a cell by its number"],
    ["Page Up, Page Down", "a volume's slices"], ["Tab", "every control"],
  ];
  const body = add(add($("#keys"), "table"), "tbody");
  for (const texts of HELP) {
    const line = add(body, "tr");
    texts.forEach(text => add(line, "td", text));
  }
  add($("#keys"), "p", live ? "Each editing button shows its key. Those for a cell start from the selected one." : "To correct this result, run ctc review on its folder.");

  function nextCell(by) {
    const rows = rowsIn(state.frame), row = rows.at((rows.indexOf(rowOf(state.cell, state.frame)) + by) % rows.length);
    if (row !== undefined) goTo(row);
  }

  function pan(right, down) {
    $("#movie").focus();
    movie.pan(right, down);
  }

  const stepList = by => (lists[state.tab] ?? trees).step(by);
  const PLAIN = {
    arrowleft: () => update({ frame: state.frame - 1 }), arrowright: () => update({ frame: state.frame + 1 }),
    arrowup: () => stepList(-1), arrowdown: () => stepList(1),
    pageup: () => update({ z: state.z - 1 }), pagedown: () => update({ z: state.z + 1 }),
    " ": () => play(!playing),
    enter: target => (target.matches("tr") ? target.click() : movie.click()),
    "+": () => movie.zoom(1.6), "=": () => movie.zoom(1.6), "-": () => movie.zoom(1 / 1.6), 0: movie.fit,
    ",": () => nextCell(-1), ".": () => nextCell(1),
    p: () => goToCell(cells.get(state.cell)?.parent),
    g: () => $("#find").select(),
    ...editing.keys,
  };
  const SHIFTED = { arrowleft: () => pan(-1, 0), arrowright: () => pan(1, 0), arrowup: () => pan(0, -1), arrowdown: () => pan(0, 1) };
  const WITH_CONTROL = { z: editing.keys.z, y: editing.keys.r };

  function isTheControls(target, key) {
    if (target.id === "find") return true;
    if (target.matches("input[type=range]")) return /^arrow/.test(key) && target.id !== "frame";
    // A control that was clicked keeps the focus, but Space should still play.
    return (key === "enter" || (key === " " && isFromTab)) && target.matches("button, input");
  }

  let isFromTab = false;
  onpointerdown = () => { isFromTab = false; };
  onkeydown = event => {
    const { target, shiftKey } = event, key = event.key.toLowerCase();
    if (key === "tab") isFromTab = true;
    if (event.altKey || isTheControls(target, key)) return;
    const act = event.ctrlKey || event.metaKey ? WITH_CONTROL[shiftKey && key === "z" ? "y" : key] : (shiftKey && SHIFTED[key]) || PLAIN[key];
    if (!act) return;
    event.preventDefault();
    act(target);
  };
  onkeyup = event => {
    if (event.key === " " && !isTheControls(event.target, " ")) event.preventDefault();
  };
  $("#find").onkeydown = event => {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    const id = +$("#find").value;
    if (event.key === "Enter") notify(cells.has(id) ? "" : `There is no cell ${$("#find").value}.`);
    if (event.key === "Enter") goToCell(id);
    event.stopPropagation();
    $("#movie").focus();
  };
}
