// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

const [SVG, DRAWN] = ["http://www.w3.org/2000/svg", ["svg", "path"]];
const present = (value) => value != null && value !== false && value !== "";

export function h(tag, attributes = {}, ...children) {
  const element = DRAWN.includes(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (present(child)) element.append(child);
  return element;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setAttribute(element, name, value) {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

// Moving a node drops its focus, so those already in order are left alone, and the others get it back.
export function arrange(parent, nodes) {
  const [wanted, focused] = [new Set(nodes), document.activeElement];
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
}

// Changes only what differs, so focus, selected text and open details outlast a refresh.
// Children are paired by `data-key`, and otherwise in order among those of their tag.
export function update(parent, ...children) {
  patchChildren(parent, h("div", {}, children));
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function patchChildren(parent, model) {
  const old = new Map();
  for (const node of parent.childNodes) {
    const key = identity(node);
    if (!old.has(key)) old.set(key, []);
    old.get(key).push(node);
  }
  arrange(
    parent,
    [...model.childNodes].map((node) => patch(old.get(identity(node))?.shift(), node)),
  );
}

function patch(node, model) {
  if (!node) return model;
  if (node.isEqualNode(model)) return node;
  if (node.nodeType === Node.TEXT_NODE) {
    node.data = model.data;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) if (name !== "open") setAttribute(node, name, value);
  if (!("plot" in node.dataset)) patchChildren(node, model); // a chart's insides are its library's
  if (node.matches("input, select")) node.value = model.value;
  return node;
}
