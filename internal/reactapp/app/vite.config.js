export default {
  build: { sourcemap: true, chunkSizeWarningLimit: 1000 },
  preview: { host: "127.0.0.1", strictPort: true },
};
