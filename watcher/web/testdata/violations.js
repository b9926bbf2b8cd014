// Runs before each page, and keeps what its content security policy refuses.
window.violations = new Set();
addEventListener("securitypolicyviolation", (event) => violations.add(event.effectiveDirective));
