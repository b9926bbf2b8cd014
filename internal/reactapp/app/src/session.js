// The app has no server, so it knows its one member by a digest of the password.
const member = { email: "rower@example.org", name: "Noor", digest: "ff90ffa113f41b4176d680610e3322acf8b8fe3b5aa22a4094e9efa0d446a1f7" };

async function digestOf(text) {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function signIn(email, password) {
  if (email !== member.email || (await digestOf(password)) !== member.digest) return false;
  localStorage.setItem("session", JSON.stringify({ name: member.name, token: crypto.randomUUID() }));
  return true;
}

export const currentSession = () => JSON.parse(localStorage.getItem("session"));
