// The links, divisions and errors to check, each a click from its place in the movie.
function fillLists() {
  const { rows } = facts, PAGE = 200;
  const KINDS = {
    FN: "missed cell", NS: "merged cells", FP: "false cell",
    EA: "missing link", ED: "false link", EC: "link of the wrong kind",
  };

  function add(parent, tag, text = "") {
    return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
  }

  function list(id, note, header, items, texts, go) {
    $(`[data-tab=${id}]`).textContent += ` (${items.length.toLocaleString("en")})`;
    add($(`#${id}`), "p", note);
    if (!items.length) return;
    const table = add($(`#${id}`), "table"), head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
    header.forEach(name => add(head, "th", name));
    const more = add($(`#${id}`), "button", "Show more");
    more.onclick = () => {
      for (const item of items.slice(body.rows.length, body.rows.length + PAGE)) {
        const line = Object.assign(add(body, "tr"), { tabIndex: 0 });
        texts(item).forEach(text => add(line, "td", text));
        line.onkeydown = event => event.key === "Enter" && line.click();
        line.onclick = () => {
          $("tr.chosen")?.classList.remove("chosen");
          line.classList.add("chosen");
          go(item);
        };
      }
      more.hidden = body.rows.length === items.length;
    };
    more.click();
  }

  const sure = row => (rows.confidence[row] < 0 ? "unknown" : percent(rows.confidence[row]));
  const rated = rows.confidence.some(value => value >= 0);
  const skipped = row => rows.frame[row] - rows.frame[rows.previous[row]] - 1;
  const remark = row => (skipped(row) ? `unseen for ${skipped(row)} before` : rows.repaired[row] ? "repaired mask" : "");
  const hint = "Click one, then step with ← and →.";
  list("links", rated ? `Links under 99% confidence, worst first. ${hint}` : "This result records no confidences.",
    ["Confidence", "Frame", "Cell", ""], facts.links,
    row => [sure(row), rows.frame[row], rows.cell[row], remark(row)], goTo);
  list("divisions", `${rated ? "Least confident first." : "In order of time."} ${hint}`,
    ["Confidence", "Frame", "Mother", "Daughters"], facts.divisions,
    row => {
      const mother = cells.get(cells.get(rows.cell[row]).parent);
      return [sure(row), rows.frame[row], mother.cell, mother.daughters.join(", ")];
    }, goTo);

  if (!facts.scores) return;
  $("[data-tab=errors]").hidden = false;
  const scores = add($("#errors"), "dl");
  for (const [name, value] of Object.entries(facts.scores)) {
    const item = add(scores, "div");
    add(item, "dt", name);
    add(item, "dd", value === null ? "–" : value.toFixed(3));
  }
  const inTruth = kind => kind === "FN" || kind === "EA";
  list("errors", `Against the truth, costliest first. ${hint}`, ["Error", "Cost", "Frame", "Label"], facts.errors,
    ([kind, frame, label, , , cost]) => [`${KINDS[kind]} (${kind})`, cost, frame, inTruth(kind) ? `${label} of the truth` : label],
    ([kind, frame, label, y, x]) => {
      const row = inTruth(kind) ? undefined : rowsIn(frame).find(row => rows.label[row] === label);
      visit({ frame, x, y }, rows.cell[row]);
    });
}
