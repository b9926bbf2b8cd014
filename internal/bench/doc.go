// Package bench holds the benchmarks behind docs/performance.md. They run the binary as it is packaged.
package bench
