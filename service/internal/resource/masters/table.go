package masters

import (
	"context"
	"time"

	"github.com/azure-operator/azure-operator/pkg/statemachine"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

//go:generate go test -run TestTheManualsDiagramIsTheTables -update

type stage = statemachine.State

// The states. Their names are stored, and shown to users.
const (
	Empty                          stage = "Empty"
	CheckFlatcarMigrationNeeded    stage = "CheckFlatcarMigrationNeeded"
	WaitForBackupConfirmation      stage = state.WaitForBackupConfirmation
	DeallocateLegacyInstance       stage = "DeallocateLegacyInstance"
	BlockAPICalls                  stage = "BlockAPICalls"
	DeploymentUninitialized        stage = "DeploymentUninitialized"
	DeploymentInitialized          stage = "DeploymentInitialized"
	ProvisioningSuccessful         stage = "ProvisioningSuccessful"
	ClusterUpgradeRequirementCheck stage = "ClusterUpgradeRequirementCheck"
	MasterInstancesUpgrading       stage = "MasterInstancesUpgrading"
	WaitForRestore                 stage = state.WaitForRestore
	WaitForMastersToBecomeReady    stage = "WaitForMastersToBecomeReady"
	DeleteLegacyVMSS               stage = "DeleteLegacyVMSS"
	UnblockAPICalls                stage = "UnblockAPICalls"
	RestartKubeletOnWorkers        stage = "RestartKubeletOnWorkers"
	DeploymentCompleted            stage = state.DeploymentCompleted
	RollingBack                    stage = "RollingBack"
	ManualInterventionRequired     stage = "ManualInterventionRequired"
)

const (
	// reassess is where every change begins: from there the states migrate, deploy and
	// roll, in that order, as far as there is a need. A state that finds work for another goes there.
	reassess = CheckFlatcarMigrationNeeded
	// stay goes with an error or a wait, which makes no transition.
	stay stage = ""
)

// table is the masters' state machine.
var table = statemachine.Table[*common]{
	decision(Empty, func(*input) stage { return reassess }, reassess),
	row(CheckFlatcarMigrationNeeded, migrator.check,
		DeploymentUninitialized, WaitForBackupConfirmation, DeallocateLegacyInstance, ManualInterventionRequired),
	row(WaitForBackupConfirmation, migrator.awaitConfirmation, DeallocateLegacyInstance, reassess),
	reversible(row(DeallocateLegacyInstance, legacyMasters.stop, BlockAPICalls)),
	reversible(row(BlockAPICalls, apiBlock.block, DeploymentUninitialized)),
	reversible(row(DeploymentUninitialized, deployer.deploy, DeploymentInitialized, ClusterUpgradeRequirementCheck, reassess)),
	reversible(row(DeploymentInitialized, deployer.await, ProvisioningSuccessful, DeploymentUninitialized)),
	reversible(row(ProvisioningSuccessful, deployer.confirm, ClusterUpgradeRequirementCheck, DeploymentUninitialized)),
	reversible(decision(ClusterUpgradeRequirementCheck, (*input).afterDeployment, WaitForRestore, MasterInstancesUpgrading, WaitForMastersToBecomeReady)),
	row(MasterInstancesUpgrading, replacer.roll, reassess, WaitForMastersToBecomeReady),
	reversible(row(WaitForRestore, restorer.awaitFirst, WaitForMastersToBecomeReady, DeploymentUninitialized, ManualInterventionRequired)),
	reversible(row(WaitForMastersToBecomeReady, maintainer.awaitReady,
		DeploymentCompleted, reassess, DeploymentUninitialized, DeleteLegacyVMSS, ManualInterventionRequired)),
	row(DeleteLegacyVMSS, legacyMasters.delete, UnblockAPICalls),
	row(RollingBack, legacyMasters.rollBack, UnblockAPICalls),
	row(UnblockAPICalls, apiBlock.unblock, RestartKubeletOnWorkers),
	row(RestartKubeletOnWorkers, migrator.finish, DeploymentCompleted),
	row(DeploymentCompleted, maintainer.maintain, reassess, WaitForMastersToBecomeReady),
	reversible(row(ManualInterventionRequired, migrator.awaitIntervention, reassess)),
}

// nextStateDelay is the time from a transition to the reconcile that runs the new state.
const nextStateDelay = 50 * time.Millisecond

// runsAtOnce reports whether a state can run in the reconcile that enters it: the last one
// has only decided on the same observation, or the next reads from Azure all that it needs.
func runsAtOnce(from, to stage) bool {
	return from == Empty || (from == ClusterUpgradeRequirementCheck && to == WaitForMastersToBecomeReady) ||
		to == DeploymentInitialized || to == ProvisioningSuccessful
}

// migrating are the states that mean nothing without the record of a migration.
var migrating = []stage{
	WaitForBackupConfirmation, DeallocateLegacyInstance, BlockAPICalls, WaitForRestore,
	DeleteLegacyVMSS, RollingBack, UnblockAPICalls, RestartKubeletOnWorkers,
}

// row is a state whose work is a method of T.
func row[T ~struct{ *common }](s stage, work func(T, context.Context) (stage, error), next ...stage) statemachine.Row[*common] {
	return statemachine.Row[*common]{State: s, Next: next, Run: func(ctx context.Context, c *common) (stage, error) { return work(T{c}, ctx) }}
}

// decision is a state that only chooses the next.
func decision(s stage, choose func(*input) stage, next ...stage) statemachine.Row[*common] {
	return statemachine.Row[*common]{State: s, Next: next, Run: func(_ context.Context, c *common) (stage, error) { return choose(c.in), nil }}
}

// reversible is a state in which the user can still undo a migration.
func reversible(r statemachine.Row[*common]) statemachine.Row[*common] {
	return statemachine.Row[*common]{State: r.State, Next: append(r.Next, RollingBack), Run: func(ctx context.Context, c *common) (stage, error) {
		if c.in.wantsRollback() {
			return RollingBack, nil
		}
		return r.Run(ctx, c)
	}}
}
