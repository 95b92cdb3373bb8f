package startup

import (
	"syscall"
	"unsafe"
)

// heapStep is how much Go's heap grows by at a time.
const heapStep = 4 << 20

// growHeapInHugePages spares a small job a thousand page faults, which are a fifth of its time. A block
// just over one step makes the heap grow by two. It is never touched, and what is allocated next lies
// after it. If Go places things otherwise, or the system refuses, only speed is lost.
func growHeapInHugePages() {
	block := make([]byte, heapStep+1)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, uintptr(unsafe.Pointer(&block[0])), 3*heapStep, syscall.MADV_HUGEPAGE)
}
