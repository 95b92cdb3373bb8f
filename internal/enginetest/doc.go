// Package enginetest has the tests that drive the whole engine through its Go API: random queries against naive models,
// failures at each call, a stand-in for Spark, and the hints. They run in the top folder of the module.
package enginetest
