package bind

const OtherDialects = otherDialects
