// The list of joints. It is one tab stop, and the arrow keys choose a joint.
"use strict";

const tree = element("tree", HTMLElement);
/** Deeper rows are not indented further. */
const MOST_INDENTS = 40;

/** @type {{joint: number, row: HTMLElement}[]} From top to bottom. */
let treeRows = [];

/** @param {Skeleton} skeleton */
function buildTree({ names, parents, helpers }) {
  /** @type {number[][]} */
  const children = names.map(() => []);
  /** @type {number[]} */
  const roots = [];
  parents.forEach((parent, joint) => (parent < 0 ? roots : children[parent]).push(joint));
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
    row.style.setProperty("--depth", String(Math.min(depth, MOST_INDENTS)));
    row.onclick = () => chooseJoint(state.joint === joint ? -1 : joint);
    row.ondblclick = () => zoomToJoint(joint);
    treeRows.push({ joint, row });
    for (const child of children[joint].reverse()) pending.push([child, depth + 1]);
  }
  tree.replaceChildren(rows);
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
  const at = treeRows.findIndex(({ row }) => row === event.target);
  const parents = state.rig?.skeleton.parents;
  if (at < 0 || !parents || event.altKey || event.ctrlKey || event.metaKey) return;
  const { joint } = treeRows[at];
  /** @type {Record<string, number | undefined>} */
  const destinations = {
    ArrowUp: at - 1,
    ArrowDown: at + 1,
    ArrowLeft: treeRows.findIndex((each) => each.joint === parents[joint]),
    ArrowRight: treeRows.findIndex((each) => parents[each.joint] === joint),
    Home: 0,
    End: treeRows.length - 1,
    Enter: at,
    " ": at,
  };
  if (event.key === "f") zoomToJoint(joint);
  if (event.key === "Escape") chooseJoint(-1);
  const destination = destinations[event.key];
  if (destination === undefined) return;
  event.preventDefault();
  const next = treeRows[destination] ?? treeRows[at];
  chooseJoint(next.joint);
  next.row.focus();
}
