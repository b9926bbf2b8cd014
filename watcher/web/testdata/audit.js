// Lists what would make the open page hard to use, with every fold open.
(() => {
  const problems = [];
  const report = (element, problem) => problems.push(`${problem}: ${element.outerHTML.slice(0, 140)}`);
  const all = (selector) => [...document.querySelectorAll(selector)];
  for (const fold of all("details")) fold.open = true;

  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) report(root, "scrolls sideways");

  const luminance = (color) => {
    const [r, g, b] = color.match(/[\d.]+/g).map((v) => (v / 255 <= 0.04045 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const background = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return color === "rgba(0, 0, 0, 0)" ? background(element.parentElement) : color;
  };
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const element = texts.currentNode.parentElement;
    if (!texts.currentNode.data.trim() || !element.checkVisibility()) continue;
    const [dark, light] = [luminance(getComputedStyle(element).color), luminance(background(element))].sort((a, b) => a - b);
    if ((light + 0.05) / (dark + 0.05) < 4.5) report(element, "contrast under 4.5");

    // A card clips what overflows it, so the page's width alone would not show this.
    const range = document.createRange();
    range.selectNode(texts.currentNode);
    const box = element.closest(".cell, .card") ?? root;
    if (range.getBoundingClientRect().right > box.getBoundingClientRect().right + 1) report(element, "overflows");
  }

  const shapes = all("symbol").map((symbol) => symbol.innerHTML);
  if (new Set(shapes).size !== shapes.length) report(root, "two icons have one shape");
  for (const icon of all("svg.icon")) {
    if (!document.querySelector(icon.firstElementChild.getAttribute("href"))) report(icon, "icon has no shape");
    if (!icon.parentElement.textContent.trim()) report(icon, "icon has no words");
  }
  for (const toned of all(".pass, .fail, .refused, .warning, .unknown, .stale, .known, .bad")) {
    if (!toned.matches("svg") && !toned.textContent.trim()) report(toned, "colour alone");
  }
  for (const cell of all("a.cell")) {
    if (!cell.querySelector(`use[href="#icon-${cell.classList[1]}"]`)) report(cell, "cell lacks its tone's icon");
  }
  for (const image of all("img")) {
    if (!image.alt || !image.naturalWidth) report(image, "image is broken or has no text");
  }
  if (all("h1").length !== 1) report(root, "not one h1");
  return problems;
})();
