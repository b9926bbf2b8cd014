// Prints what Playwright finds for each selector given, and for each role and name that it sees on the page.
const [library, executablePath, url, ...selectors] = process.argv.slice(2);

// Playwright spells these two as methods.
function locate(page, selector) {
  const [, engine, quote, text] = /^(label|testid)=("?)(.*)\2$/.exec(selector) ?? [];
  if (!engine || selector.includes(">>")) return page.locator(selector.replace(/^testid=/, "data-testid="));
  return engine === "label" ? page.getByLabel(text, { exact: !!quote }) : page.getByTestId(text);
}

(async () => {
  const browser = await require(library).chromium.launch({ executablePath, chromiumSandbox: process.getuid() !== 0 });
  const page = await browser.newPage();
  await page.goto(url);
  for (const [, role, name] of (await page.locator("body").ariaSnapshot()).matchAll(/- '?(?!text\b)([a-z]+)(?: ("(?:\\.|[^"\\])*"))?/g)) {
    selectors.push(`role=${role}`, ...(name ? [`role=${role}[name=${name}]`] : []));
  }
  const found = {};
  for (const selector of new Set(selectors)) found[selector] = await locate(page, selector).evaluateAll((elements) => identify(elements));
  await browser.close();
  console.log(JSON.stringify(found));
})();
