// What aria.js, select.js and dom.js add to the agent.

/** Pattern in package selector. */
interface SelectorPattern {
  operator: "=" | "*=" | "^=" | "$=" | "regexp";
  value: string;
  flags: string;
}

/** Part in package selector. */
interface SelectorPart {
  engine: string;
  css?: string;
  role?: string;
  text?: SelectorPattern;
  states?: Record<string, string>;
  index: number;
}

interface Agent {
  aria: {
    role(element: Element): string;
    candidates(role: string): string;
    name(element: Element): string;
    hidden(element: Element): boolean;
    labelledBy(element: Element): Element[];
    states: Record<string, (element: Element) => string | null>;
  };
  select(parts: SelectorPart[]): Element[];
  /** The texts by which label= finds an element. */
  labelsOf(element: Element, read?: (node: Node) => string): string[];
  /** Collapses white space. */
  squeeze(text: string): string;
  visible(element: Element): boolean;
}
