import { useWebMCP } from "@mcp-b/react-webmcp";

// The hook answers an agent with the message of whatever a handler throws, so a bug is also logged.
export const useTool = (tool) => useWebMCP({ ...tool, onError: (error) => console.error(error) });
