package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/util/sets"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/plan/standin"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Planner makes one plan.
type Planner struct {
	deps     *scope.Deps
	live     *standin.Client
	memory   *memory.Cluster
	azure    *overlay.Overlay
	plan     Plan
	operator Operator
	standIns standIns
	// noted holds the plan's notes.
	noted      sets.Set[Remark]
	onProgress func(Progress)

	// files holds where each of the request's objects was written, and applied what became of those that change.
	files   map[memory.Key]string
	applied []applied
	// changed holds the keys of applied.
	changed sets.Set[memory.Key]
	// setsConfigMaps are those that the request's ClusterResourceSets name.
	setsConfigMaps map[client.ObjectKey]bool
	// affected is what the controllers run on, and results how the last reconcile of each ended.
	affected map[memory.Key]bool
	results  map[memory.Key]result
	// outcome is that of the reconcile that has just run.
	outcome chain.Outcome

	deletions map[string]scope.Deletion
	windows   map[client.ObjectKey]Remark
	masters   map[client.ObjectKey]int
	rolls     map[memory.Key]roll
	cores     cores
	changes   changes
}

// Operator is the operator's own code, made with the planner's deps.
type Operator struct {
	Controllers []Controller
	// Before reads the real management cluster instead, and After the planner's.
	Before, After Intended
	// Another returns a second planner with its own overlays, and the same code made with its deps.
	Another func(context.Context) (*Planner, Operator, error)
}

// Controller is the operator's for one kind.
type Controller struct {
	// Object is an empty one.
	Object     client.Object
	Reconciler reconcile.Reconciler
}

// onlyReports is true for the kinds whose own controller changes nothing in Azure. What their objects ask
// for is done by the reconcile of the object that manages the machines.
func (c Controller) onlyReports() bool {
	switch c.Object.(type) {
	case *clusterv1.Machine, *clusterv1.MachineSet, *clusterv1.MachineHealthCheck, *infrav1.AzureMachineTemplate:
		return true
	}
	return false
}

// New returns a planner, and puts overlays between deps and Azure and the workload
// clusters. deps must reach the management cluster through management, which reads from live.
func New(deps *scope.Deps, management *memory.Cluster, live *standin.Client) *Planner {
	p := &Planner{
		deps: deps, live: live, memory: management,
		plan: Plan{Installation: deps.Settings.Installation}, noted: sets.New[Remark](), onProgress: func(Progress) {}, changed: sets.New[memory.Key](),
		files: map[memory.Key]string{}, affected: map[memory.Key]bool{}, results: map[memory.Key]result{},
		deletions: map[string]scope.Deletion{}, windows: map[client.ObjectKey]Remark{},
		masters: map[client.ObjectKey]int{}, rolls: map[memory.Key]roll{}, changes: changes{},
		standIns: standIns{rebuilt: map[memory.Key]rebuiltRecord{}, skipped: map[memory.Key]string{}},
	}
	p.azure = overlay.New(overlay.Config{Script: p.script, Host: p.host, Now: deps.Clock.Now})

	tenants, drivers := deps.AzureAs, map[model.IdentityRef]*azure.Driver{}
	deps.AzureAs = func(ref model.IdentityRef) *azure.Driver {
		if drivers[ref] == nil {
			drivers[ref] = tenants(ref).Through(p.azure.On)
		}
		return drivers[ref]
	}
	deps.Azure = deps.Azure.Through(p.azure.On)
	deps.Workload = &workloads{planner: p, live: deps.Workload, clusters: map[client.ObjectKey]*workloadCluster{}}
	deps.Applier, deps.Events, deps.DryRun = management.Applier(), warnings{p}, true
	deps.NewAuthority = oncePerPurpose(deps.NewAuthority)
	deps.OnOutcome = func(_ client.Object, outcome chain.Outcome) { p.outcome = outcome }
	deps.OnChange = p.changes.add
	deps.OnDeletion = func(d scope.Deletion) { p.deletions[d.Machine.Key()] = d }
	return p
}

// Plan carries the request out in memory.
func (p *Planner) Plan(ctx context.Context, request Request, operator Operator) (*Plan, error) {
	p.operator = operator
	controllers := slices.DeleteFunc(slices.Clone(operator.Controllers), Controller.onlyReports)
	if err := p.begin(ctx, request, controllers); err != nil {
		return nil, err
	}
	if err := p.settle(ctx, controllers); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkInstallation(), p.checkReads()); err != nil {
		return nil, err
	}

	p.onProgress(Progress{Step: "Comparing"})
	reasons, err := p.whyOutdated(ctx, operator)
	if err != nil {
		return nil, err
	}
	p.plan.Resources = p.azure.Changes()
	p.reportMachines(reasons)
	p.reportResults()
	p.reportQuotas(ctx)
	if err := p.reportObjects(ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.reportRanges(ctx), p.noteLaterRollouts(ctx), p.noteRolloutOrder(ctx)); err != nil {
		return nil, err
	}
	if err := p.reportUnforeseen(ctx); err != nil {
		return nil, err
	}
	p.revealNotes()
	return &p.plan, microerror.Mask(ctx.Err())
}

// begin applies or deletes the request's objects, and finds those that this affects.
func (p *Planner) begin(ctx context.Context, request Request, controllers []Controller) (err error) {
	if request.OnProgress != nil {
		p.onProgress = request.OnProgress
	}
	if err := request.checkInput(); err != nil {
		return err
	}
	if request.Manifests, err = p.readable(ctx, request); err != nil {
		return err
	}
	touched, err := p.carryOut(ctx, request, controllers)
	if err != nil {
		return err
	}
	if touched, err = p.withClassUsers(ctx, touched); err != nil {
		return err
	}
	if err := p.findAffected(ctx, touched, controllers); err != nil {
		return err
	}
	if err := request.checkAffected(p.affected); err != nil {
		return err
	}
	return p.rebuildRecords(ctx)
}

func objectName(kind, namespace, name string) string { return kind + " " + namespace + "/" + name }

func ownerName(o azure.Owner) string { return objectName(o.Kind, o.Namespace, o.Name) }

// note adds a remark to the plan, once. It names no file, since there is nothing to mend.
func (p *Planner) note(remark Remark) {
	if remark.File = ""; !p.noted.Has(remark) {
		p.plan.Notes, p.noted = append(p.plan.Notes, remark), p.noted.Insert(remark)
	}
}

// revealNotes marks what only Azure can give, which may make two notes one.
func (p *Planner) revealNotes() {
	notes := p.plan.Notes
	p.plan.Notes, p.noted = nil, p.noted.Clear()
	for _, remark := range notes {
		remark.Message = p.azure.Reveal(remark.Message)
		p.note(remark)
	}
}

func (p *Planner) remark(key memory.Key, why reason.Reason, format string, args ...any) Remark {
	return Remark{File: p.files[key], Object: key.String(), Reason: why, Message: fmt.Sprintf(format, args...)}
}
