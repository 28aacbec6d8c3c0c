package syntax

import "strconv"

// Optimize is OPTIMIZE or, with Purge, REORG TABLE.
type Optimize struct {
	On
	Full, Purge  bool
	Condition    Expr
	ConditionSQL string
	ZOrderBy     []string
}

// Checkpoint is REORG TABLE … APPLY (CHECKPOINT).
type Checkpoint struct{ On }

// Vacuum is VACUUM. Hours is nil without RETAIN.
type Vacuum struct {
	On
	Hours  *float64
	DryRun bool
}

// ClusterBy is ALTER TABLE … CLUSTER BY. NONE has no columns.
type ClusterBy struct {
	On
	Columns []string
}

func (p *parser) upkeep() TableCommand {
	switch {
	case p.accept("OPTIMIZE"):
		optimize := &Optimize{On: On{p.objectName()}, Full: p.accept("FULL")}
		p.optimizeWhere(optimize)
		if optimize.Full = optimize.Full || p.accept("FULL"); p.accept("ZORDER BY") {
			optimize.ZOrderBy = bareOrParenthesized(p, p.orderColumn)
		}
		return optimize
	case p.accept("REORG"):
		p.optionalKind("TABLE")
		reorg := &Optimize{On: On{p.objectName()}, Purge: true}
		p.optimizeWhere(reorg)
		p.expect("APPLY")
		if reorg.Condition == nil && p.accept("( CHECKPOINT )") {
			return &Checkpoint{reorg.On}
		}
		parenthesized(p, func() string {
			p.refuseAfter("REORG with", "UPGRADE")
			return p.expect("PURGE")
		})
		return reorg
	case p.accept("VACUUM"):
		return p.vacuum()
	case p.accept("ALTER TABLE"):
		if on := (On{p.objectName()}); p.accept("CLUSTER BY") {
			return &ClusterBy{on, p.clusterColumns()}
		}
	}
	return nil
}

func (p *parser) optimizeWhere(optimize *Optimize) {
	if p.accept("WHERE") {
		optimize.Condition, optimize.ConditionSQL = spelled(p, p.expression)
	}
}

func (p *parser) vacuum() *Vacuum {
	vacuum := &Vacuum{On: On{p.objectName()}}
	p.refuseAfter("VACUUM …", "LITE", "USING INVENTORY")
	if p.accept("FULL"); p.accept("RETAIN") {
		hours, err := strconv.ParseFloat(p.peek().text, 64)
		if err != nil || p.peek().kind != tokenNumber {
			panic(p.unexpected("a number of hours"))
		}
		p.take()
		p.expect("HOURS")
		vacuum.Hours = &hours
	}
	vacuum.DryRun = p.accept("DRY RUN")
	return vacuum
}

func (p *parser) clusterColumns() []string {
	if p.refuseAfter("CLUSTER BY", "AUTO"); p.accept("NONE") {
		return nil
	}
	return parenthesizedList(p, p.orderColumn)
}

func (p *parser) orderColumn() string {
	if p.peekAt(1).key == "." {
		panic(p.unsupported("Sorting files by a field inside a column"))
	}
	return p.identifier()
}
