/**
 * Says where an issue of the form lint is. The browser keeps an issue after the page has mended
 * or removed its element, so that gives null.
 * @this {HTMLFormElement | HTMLInputElement}
 * @param {string} code
 * @returns {{code: string, tool: string, field: string} | null}
 */
function placeFormIssue(code) {
  const form = this instanceof HTMLFormElement ? this : this.form;
  /** @type {Record<string, string>} */
  const lacking = {
    MissingToolName: "toolname",
    MissingToolDescription: "tooldescription",
    ParameterMissingName: "name",
    RequiredParameterMissingName: "name",
    ParameterMissingTitleAndDescription: "toolparamdescription",
  };
  if (!form || !this.isConnected || (code in lacking && this.getAttribute(lacking[code]))) return null;
  return { code, tool: form.getAttribute("toolname") ?? "", field: this === form ? "" : (this.getAttribute("name") ?? "") };
}
