// Builds elements from text, which is never read as HTML, and updates them in place.

/** @typedef {Record<string, string | number | boolean | null | undefined | (() => void)>} Attributes */

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes a function is what a click does
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.onclick = value;
    } else if (value !== null && value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodes(children));
  return element;
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodes(child) {
  if (Array.isArray(child)) {
    return child.flatMap(nodes);
  }
  if (child === null || child === undefined || child === false) {
    return [];
  }
  return [child instanceof Node ? child : document.createTextNode(String(child))];
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id that of an element of index.html */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {(string | false | null | undefined)[]} names */
export function classes(...names) {
  return names.filter(Boolean).join(" ");
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute("data-key") : null;
}

/**
 * Gives the parent these children, and keeps the elements that stay, so that an update takes away neither the focus nor a
 * selection. Elements are matched by their data-key, or else by their place.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, ...children) {
  const old = [...parent.childNodes];
  const keyed = new Map(old.map((node) => [keyOf(node), node]));
  const plain = old.filter((node) => keyOf(node) === null).reverse();
  const next = nodes(children).map((fresh) => {
    const key = keyOf(fresh);
    const kept = key === null ? plain.pop() : keyed.get(key);
    keyed.delete(key);
    return kept?.nodeName === fresh.nodeName ? become(kept, fresh) : fresh;
  });
  const staying = new Set(next);
  old.filter((node) => !staying.has(node)).forEach((node) => node.remove());
  let place = parent.firstChild;
  for (const node of next) {
    if (node === place) {
      place = place.nextSibling;
    } else {
      parent.insertBefore(node, place);
    }
  }
}

/**
 * @param {Node} kept
 * @param {Node} fresh
 */
function become(kept, fresh) {
  // Most of a large topology stays as it is, and a picture has no click handlers that could be out of date.
  if (kept instanceof SVGElement && kept.isEqualNode(fresh)) {
    return kept;
  }
  if ((kept instanceof HTMLElement || kept instanceof SVGElement) && (fresh instanceof HTMLElement || fresh instanceof SVGElement)) {
    // Whether a <details> is open is the user's choice.
    for (const name of new Set([...kept.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name !== "open" && value !== kept.getAttribute(name)) {
        if (value === null) {
          kept.removeAttribute(name);
        } else {
          kept.setAttribute(name, value);
        }
      }
    }
    kept.onclick = fresh.onclick;
    update(kept, [...fresh.childNodes]);
  } else if (kept.nodeValue !== fresh.nodeValue) {
    kept.nodeValue = fresh.nodeValue;
  }
  return kept;
}
