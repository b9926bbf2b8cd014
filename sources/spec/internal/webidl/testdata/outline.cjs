// Prints, as JSON, what webidl2 reads in each IDL file of a folder: node outline.cjs WEBIDL2 FOLDER
const fs = require("node:fs");
const path = require("node:path");
const [webidl2, folder] = process.argv.slice(2);
const { parse } = require(path.join(webidl2, "dist", "webidl2.js"));

const flag = (on, word) => (on ? word : "");
const line = (...words) => words.filter(Boolean).join(" ");
const attrs = (...nodes) => nodes.flatMap((n) => [...(n?.extAttrs ?? [])]).map((a) => `@${a.name}`).join(" ");

function type(t) {
  if (!t) return "";
  let text = t.idlType;
  if (t.union) text = `(${t.idlType.map(type).join(" or ")})`;
  else if (t.generic) text = `${t.generic}<${t.idlType.map(type).join(", ")}>`;
  return text + flag(t.nullable, "?");
}

function value(v) {
  if (!v) return "";
  const literals = { string: `"${v.value}"`, sequence: "[]", dictionary: "{}", null: "null", NaN: "NaN" };
  if (v.type === "Infinity") return flag(v.negative, "-") + "Infinity";
  return literals[v.type] ?? String(v.value);
}

const args = (list = []) =>
  list.map((a) => `{${line(attrs(a, a.idlType), flag(a.optional, "optional"), type(a.idlType), flag(a.variadic, "..."), a.name, value(a.default))}}`).join(" ");

function member(m) {
  if (Array.isArray(m.idlType)) {
    const name = m.async ? "async_iterable" : m.type;
    return line(attrs(m), "declaration", flag(m.readonly, "readonly"), `${name}<${m.idlType.map(type).join(", ")}>`, name, args(m.arguments));
  }
  let kind = m.type === "const" ? "constant" : m.type;
  if (kind === "operation" && !m.name) kind = "declaration";
  return line(attrs(m, m.idlType), kind, m.special, flag(m.readonly, "readonly"), flag(m.required, "required"), type(m.idlType),
    m.name || m.special || m.type, args(m.arguments), value(m.default ?? m.value));
}

function definition(d) {
  const head = line(attrs(d), flag(d.partial, "partial"), d.type, d.name ?? d.target, d.inheritance ?? d.includes);
  if (d.values) return [head, ...d.values.map((v) => line("enum value", v.value))];
  if (d.idlType) return [head, line(attrs(d.idlType), d.type, type(d.idlType), args(d.arguments))];
  return [head, ...(d.members ?? []).map(member)];
}

const files = fs.readdirSync(folder).filter((name) => name.endsWith(".idl"));
const outline = (name) => parse(fs.readFileSync(path.join(folder, name), "utf8")).flatMap(definition);
console.log(JSON.stringify(Object.fromEntries(files.map((name) => [name, outline(name)]))));
