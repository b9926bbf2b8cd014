import { useState } from "react";
import { useNavigate } from "react-router";
import { signIn } from "./session.js";

export function Login() {
  const navigate = useNavigate();
  const [refused, setRefused] = useState(false);

  async function submit(form) {
    if (await signIn(form.get("email"), form.get("password"))) navigate("/", { replace: true });
    else setRefused(true);
  }

  return (
    <form action={submit} className="card">
      <h1>Members only</h1>
      <label>Email <input name="email" type="email" /></label>
      <label>Password <input name="password" type="password" /></label>
      <button>Sign in</button>
      {refused && <p role="alert">Wrong email or password</p>}
    </form>
  );
}
