// The list of joints. It is one tab stop, and the arrow keys choose a joint.
"use strict";

const tree = element("tree", HTMLElement);
const jointSearch = element("joint-search", HTMLInputElement);
/** Deeper rows are not indented further. */
const MOST_INDENTS = 40;

/** @type {{joint: number, row: HTMLElement}[]} From top to bottom. */
let treeRows = [];

/** @param {Skeleton} skeleton */
function buildTree({ names, parents, parts, helpers }) {
  /** @type {number[][]} */
  const children = names.map(() => []);
  /** @type {number[]} */
  const roots = [];
  parents.forEach((parent, joint) => (parent < 0 ? roots : children[parent]).push(joint));
  const partOf = new Map(parts.map(([name, joint]) => [joint, name]));
  treeRows = [];
  const rows = document.createDocumentFragment();
  const pending = roots.reverse().map((joint) => [joint, 0]);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [joint, depth] = next;
    const row = rows.appendChild(document.createElement("div"));
    row.textContent = names[joint] || `#${joint}`;
    row.tabIndex = treeRows.length === 0 ? 0 : -1;
    row.setAttribute("role", "treeitem");
    row.setAttribute("aria-level", String(depth + 1));
    row.classList.toggle("helper", helpers[joint] === 1);
    const role = partOf.get(joint) ?? (helpers[joint] ? "helper" : null);
    if (role) row.dataset.role = role;
    row.style.setProperty("--depth", String(Math.min(depth, MOST_INDENTS)));
    row.onclick = () => chooseJoint(state.joint === joint ? -1 : joint);
    row.ondblclick = () => zoomToJoint(joint);
    treeRows.push({ joint, row });
    for (const child of children[joint].reverse()) pending.push([child, depth + 1]);
  }
  tree.replaceChildren(rows);
  tree.scrollTo(0, 0);
  jointSearch.value = "";
}

function shownRows() {
  return treeRows.filter(({ row }) => !row.hidden);
}

/** Keeps the rows whose joint or part has the text that was typed. */
function searchTree() {
  const wanted = jointSearch.value.trim().toLowerCase();
  for (const { row } of treeRows) row.hidden = !`${row.textContent}\n${row.dataset.role ?? ""}`.toLowerCase().includes(wanted);
  setTabStop(tree, shownRows()[0]?.row);
}

/** @param {number} joint -1 for none. */
function chooseJoint(joint) {
  state.joint = joint;
  state.isFollowing &&= joint >= 0;
  element("focus", HTMLButtonElement).disabled = joint < 0;
  tree.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  const row = treeRows.find((each) => each.joint === joint)?.row;
  if (row) {
    row.setAttribute("aria-selected", "true");
    row.scrollIntoView({ block: "nearest" });
    setTabStop(tree, row);
  }
  draw();
}

/** @param {KeyboardEvent} event */
function onTreeKey(event) {
  const rows = shownRows();
  const at = rows.findIndex(({ row }) => row === event.target);
  const parents = state.rig?.skeleton.parents;
  if (at < 0 || !parents || event.altKey || event.ctrlKey || event.metaKey) return;
  const { joint } = rows[at];
  /** @type {Record<string, number | undefined>} */
  const destinations = {
    ArrowUp: at - 1,
    ArrowDown: at + 1,
    ArrowLeft: rows.findIndex((each) => each.joint === parents[joint]),
    ArrowRight: rows.findIndex((each) => parents[each.joint] === joint),
    Home: 0,
    End: rows.length - 1,
    Enter: at,
    " ": at,
  };
  if (event.key === "f") zoomToJoint(joint);
  if (event.key === "Escape") chooseJoint(-1);
  const destination = destinations[event.key];
  if (destination === undefined) return;
  event.preventDefault();
  const next = rows[destination] ?? rows[at];
  chooseJoint(next.joint);
  next.row.focus();
}
