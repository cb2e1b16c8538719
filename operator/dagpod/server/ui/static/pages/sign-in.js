// For someone who reaches the server with no proxy to add their token.
import { html, useState } from "../vendor/preact.js";
import { get, signedOut, token, WHOAMI } from "../lib/http.js";
import { Button, Field } from "../parts/controls.js";
import { Problem } from "../parts/display.js";
import { Brand } from "../parts/top-bar.js";

export function SignIn() {
  const [error, setError] = useState(token.get() ? new Error("Your token is no longer valid") : null);
  async function submit(event) {
    event.preventDefault();
    // A terminal may have wrapped the token, and an example may have put `Bearer` or quotes around it.
    const pasted = new FormData(event.target)
      .get("token")
      .replace(/^[\s"']*Bearer\s/i, "")
      .replace(/[\s"']/g, "");
    if (!/^[!-~]+$/.test(pasted)) return setError(new Error("That is not a token"));
    token.set(pasted);
    try {
      await get(WHOAMI);
      signedOut.set(false);
    } catch (refusal) {
      token.set("");
      setError(refusal);
    }
  }
  return html`
    <main>
      <form class="card sign-in stack" onSubmit=${submit}>
        <${Brand} />
        <h1>Sign in</h1>
        <p class="muted">
          <code>dagpod ui</code> opens this page signed in. Or paste what <code>dagpod token</code> prints.
        </p>
        <${Field}
          label="Kubernetes token"
          hint="It is kept until you close this tab."
          name="token"
          type="password"
          required
          autofocus
        />
        ${error && html`<${Problem} error=${error} />`}
        <${Button} type="submit" kind="primary">Sign in<//>
      </form>
    </main>
  `;
}
