// Acts on elements as a person does: only if they can be seen and reached.

const { squeeze } = agent;

/** @param {Element} element */
const frameOf = (element) => element.ownerDocument.defaultView?.frameElement;

/** @param {Element} element @returns {boolean} */
function visible(element) {
  if (getComputedStyle(element).display === "contents") return [...element.children].some(visible);
  // A transparent checkbox under a drawn one is a common way to style it.
  const opacityProperty = !element.matches("input, select");
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty })) return false;
  const { width, height } = element.getBoundingClientRect();
  const frame = frameOf(element);
  return width > 0 && height > 0 && (!frame || visible(frame));
}

agent.visible = visible;

/** Whether inner is outer or is drawn inside it. @param {Element} outer @param {any} inner */
function within(outer, inner) {
  while (inner && inner !== outer) inner = inner.assignedSlot ?? inner.parentNode ?? inner.host;
  return inner === outer;
}

/** @param {Element} element */
const label = (element) => element.localName + (element.getAttribute("id") ? `#${element.getAttribute("id")}` : "");

/** @param {Element} element */
function moving(element) {
  return element.ownerDocument.getAnimations().some((animation) => {
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    const ends = effect.getComputedTiming().endTime !== Infinity;
    const moves = () => effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => /transform|translate|scale|top|left|right|bottom|margin/i.test(key)));
    return animation.playState === "running" && ends && effect.target && within(effect.target, element) && moves();
  });
}

/** @typedef {{why?: string, x?: number, y?: number, checked?: boolean, absent?: boolean}} Found why says what is in the way, and absent that nothing fits */

/** Follows a point in an element out through its frames. @param {Element} element @returns {Found} */
function hitTest(element) {
  const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
  let x = box.left + box.width / 2;
  let y = box.top + box.height / 2;
  for (let target = element; ; ) {
    const hit = /** @type {Document} */ (target.getRootNode()).elementFromPoint(x, y);
    if (!hit) return { why: "it is off the screen" };
    if (!within(target, hit) && hit.closest("label")?.control !== target) return { why: `it is covered by ${label(hit)}` };
    const frame = frameOf(target);
    if (!frame) return { x, y };
    const outer = frame.getBoundingClientRect();
    const style = getComputedStyle(frame);
    x += outer.left + frame.clientLeft + parseFloat(style.paddingLeft);
    y += outer.top + frame.clientTop + parseFloat(style.paddingTop);
    target = frame;
  }
}

/** @param {Element} element @returns {Found} */
function reach(element) {
  if (element.matches(":disabled") || element.closest("button:disabled, [aria-disabled=true]")) return { why: "it is disabled" };
  if (moving(element)) return { why: "it keeps moving" };
  const point = hitTest(element);
  if (!point.why) return point;
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return hitTest(element);
}

/** @param {any} element */
const textOf = (element) => squeeze(element.matches("input, textarea") ? element.value : (element.innerText ?? element.textContent));

/** @param {Element[]} shown @param {(element: any) => Found | void} act @returns {Found} */
function use(shown, act) {
  let first;
  for (const element of shown) {
    const point = reach(element);
    if (!point.why) return { ...point, ...act(element) };
    first ??= point;
  }
  return first ?? {};
}

/** @param {Element} element @param {string} text */
const contains = (element, text) => textOf(element).includes(squeeze(text));

/**
 * The innermost elements that contain a text, with those that read just so first.
 * @param {Element[]} shown @param {string} text
 */
function reading(shown, text) {
  if (!text) return shown;
  const holders = shown.filter((element) => contains(element, text));
  const innermost = holders.filter((outer) => !holders.some((inner) => inner !== outer && within(outer, inner)));
  return innermost.sort((a, b) => Number(textOf(b) === squeeze(text)) - Number(textOf(a) === squeeze(text)));
}

/** @param {Element} element @returns {Found} */
const readsOtherwise = (element) => ({ why: `it reads ${JSON.stringify(textOf(element).slice(0, 120))}` });

/** What each kind of step does with the visible matches. @type {Record<string, (shown: Element[], text: string) => Found>} */
const actions = {
  see: (shown, text) => (!text || shown.some((element) => contains(element, text)) ? {} : readsOtherwise(shown[0])),
  point(shown, text) {
    const targets = reading(shown, text);
    if (targets.length === 0) return { ...readsOtherwise(shown[0]), absent: true };
    return use(targets, (element) => ({ checked: element.checked ?? element.ariaChecked === "true" }));
  },
  focus: (shown) => use(shown, (element) => element.focus()),
  // Selects the text for Go to type over. A picker takes no typing, so its value is set here; it then has no x.
  fill: (shown, text) =>
    use(shown, (element) => {
      // A recording does not tell a list of options from a text field.
      if (element.matches("select")) return { ...actions.select([element], text), x: undefined };
      if (element.readOnly) return { why: "it is read-only" };
      if (!element.matches("input, textarea") && !element.isContentEditable) return { why: "it is not a text field" };
      element.focus();
      if (/^(date|time|datetime-local|month|week|color|range)$/.test(element.type)) return { ...choose(element, text), x: undefined };
      if (element.select) element.select();
      else element.ownerDocument.getSelection().selectAllChildren(element);
    }),
  select: (shown, text) =>
    use(shown, (element) => {
      const options = [...(element.options ?? [])].filter((option) => !option.disabled);
      const option = options.find(({ value }) => value === text) ?? options.find(({ label }) => squeeze(label) === squeeze(text));
      return option ? choose(element, option.value) : { why: `it has no option ${JSON.stringify(text)}` };
    }),
};

/** @param {any} element @param {string} value @returns {Found} */
function choose(element, value) {
  // Past a framework's own setter, which would take the change for one that it made itself.
  Reflect.set(Object.getPrototypeOf(element), "value", value, element);
  if (element.value !== value) return { why: "it does not take that value" };
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return {};
}

/** @param {string} action @param {SelectorPart[]} selector @param {string} text @returns {Found} */
function attempt(action, selector, text) {
  const matches = agent.select(selector);
  if (action === "exist" && matches.length > 0) return {};
  const shown = matches.filter(visible);
  if (action === "gone") return shown.length > 0 ? { why: "it is still there" } : {};
  if (matches.length === 0) return { why: "nothing matches", absent: true };
  if (shown.length === 0) return { why: "it is hidden" };
  return actions[action](shown, text);
}

/** @param {string} action @param {SelectorPart[]} selector @param {string} text @param {number} ms */
agent.commands.find = async (action, selector, text, ms) => {
  /** @type {Found} */
  let found = {};
  await agent.until(() => !(found = attempt(action, selector, text)).why, ms);
  return found;
};

/** All the text that a screenshot could show. */
agent.commands.shownText = () =>
  agent
    .queryAll("body, input:not([type=password]), textarea, :host > *")
    .filter(visible)
    .map(textOf)
    .join("\n");
