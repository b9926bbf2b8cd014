// The scripts in this folder run in every document before the site's own, each in a block of its
// own, and share one object. See script.go.

/** What Go tells the scripts. */
interface AgentConfig {
  /** The name of the DevTools binding that carries reports to Go. */
  binding: string;
  /** The source URLs of these scripts and of the injected polyfill, as stacks show them. */
  agentURL: string;
  polyfillURL: string;
  /** Whether to watch the API at all, and whether the page installs it by itself. */
  watch: boolean;
  ownPolyfill: boolean;
  /** Whether to note which script writes an origin-trial token. */
  watchTokens: boolean;
  /** Whether to pass over a polyfill of the page's. */
  nativeOnly: boolean;
  /** How long work that repeats is waited for. */
  settleMs: number;
  reshape: { name: string; to?: string }[];
}

/** One round of a wait for the page to be idle. */
interface IdleRound {
  /** The same in each round of a wait. */
  wait: number;
  /** The time that the wait has left, the longest delay that it covers, and how overdue work may be before it is given up. */
  leftMs: number;
  longestMs: number;
  stallMs: number;
  /** Whether to leave out what began before markWork, and whether to wait for what only repeats. */
  sinceMark: boolean;
  repeatsToo: boolean;
}

/** The API as it was before the page or a rehearsal could change it. */
interface AgentEngine {
  native: boolean;
  context: any;
  register(tool: object, options?: object): any;
  unregister?: (name: string) => void;
  list(options?: object): Promise<any[]>;
  execute(entry: any, input: unknown, options?: object): Promise<unknown>;
}

interface Agent {
  config: AgentConfig;
  /** What Go may call, through invoke. */
  commands: Record<string, (...args: any[]) => unknown>;
  invoke(command: string, args: string): unknown;
  report(kind: string, fields?: { name?: string; text?: string; at?: string; missing?: boolean }): void;
  describe(error: any): string;
  /** A Proxy over a function that prints as the function does. */
  proxy<F extends Function>(original: F, handler: ProxyHandler<F>): F;
  /** The object in a prototype chain that has a property as its own. */
  ownerOf(object: any, name: string): any;
  wrap(object: any, name: string, apply: (target: Function, self: any, args: any[]) => any): void;

  sleep(ms: number): Promise<void>;
  /** Waits for a promise, but no longer than this. */
  within(ms: number, promise: Promise<unknown>): Promise<void>;
  /** Notes work that is due after a delay, and returns what to call at its end. */
  expect(kind: string, delay?: number): (cancelled?: boolean) => void;
  /** Runs work of the runner's own. A timer that a polyfill sets for it must not make the page look busy. */
  untracked<T>(action: () => T): T;
  until<T>(test: () => T | Promise<T>, ms: number): Promise<T>;
  queryAll(selector: string): Element[];

  /** The stack of the site's code that is running now, or "" if it is not the site's. */
  caller(): string;
  /** The stack at which an error was made, or "" for another kind of value. */
  stackOf(error: any): string;
  use(name: string, at?: string, missing?: boolean): void;
  watchMembers(prototype: object, definition: string, names?: string[]): void;
  watchAbsent(prototype: object, definition: string, matters: (name: string) => boolean): void;

  /** For each dictionary, the engine's name of a member and the page's, or null if it is gone. */
  renamed: Record<string, Record<string, string | null>>;
  /** The name of the runner's own throwaway tool. */
  probeName: string;
  engine?: AgentEngine;
  adopt(): AgentEngine | undefined;
  /** The names that this document's scripts have registered and not removed. */
  registered: Set<string>;
}

declare const agent: Agent;
