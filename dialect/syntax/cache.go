package syntax

// CacheSelect is CACHE SELECT.
type CacheSelect struct{ Query *Query }

func (*CacheSelect) statement() {}
