package masters

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/statemachine"
)

//go:generate go test -run TestTheManualsDiagramIsTheTables -update

type state = statemachine.State

// The states. Their names are stored, and shown to users.
const (
	Empty                          state = "Empty"
	CheckFlatcarMigrationNeeded    state = "CheckFlatcarMigrationNeeded"
	WaitForBackupConfirmation      state = "WaitForBackupConfirmation"
	DeallocateLegacyInstance       state = "DeallocateLegacyInstance"
	BlockAPICalls                  state = "BlockAPICalls"
	DeploymentUninitialized        state = "DeploymentUninitialized"
	DeploymentInitialized          state = "DeploymentInitialized"
	ProvisioningSuccessful         state = "ProvisioningSuccessful"
	ClusterUpgradeRequirementCheck state = "ClusterUpgradeRequirementCheck"
	MasterInstancesUpgrading       state = "MasterInstancesUpgrading"
	WaitForRestore                 state = "WaitForRestore"
	WaitForMastersToBecomeReady    state = "WaitForMastersToBecomeReady"
	DeleteLegacyVMSS               state = "DeleteLegacyVMSS"
	UnblockAPICalls                state = "UnblockAPICalls"
	RestartKubeletOnWorkers        state = "RestartKubeletOnWorkers"
	DeploymentCompleted            state = "DeploymentCompleted"
	RollingBack                    state = "RollingBack"
	ManualInterventionRequired     state = "ManualInterventionRequired"
)

// Table is the masters' state machine.
var Table = statemachine.Table[*run]{
	row(Empty, start, CheckFlatcarMigrationNeeded),
	row(CheckFlatcarMigrationNeeded, checkMigration,
		DeploymentUninitialized, WaitForBackupConfirmation, DeallocateLegacyInstance, ManualInterventionRequired),
	row(WaitForBackupConfirmation, awaitConfirmation, DeallocateLegacyInstance, CheckFlatcarMigrationNeeded),
	reversible(DeallocateLegacyInstance, deallocateLegacy, BlockAPICalls),
	reversible(BlockAPICalls, block, DeploymentUninitialized),
	reversible(DeploymentUninitialized, deploy, DeploymentInitialized, ClusterUpgradeRequirementCheck, CheckFlatcarMigrationNeeded),
	reversible(DeploymentInitialized, awaitDeployment, ProvisioningSuccessful, DeploymentUninitialized),
	reversible(ProvisioningSuccessful, confirmDeployment, ClusterUpgradeRequirementCheck, DeploymentUninitialized),
	reversible(ClusterUpgradeRequirementCheck, checkUpgrade, WaitForRestore, MasterInstancesUpgrading, WaitForMastersToBecomeReady),
	row(MasterInstancesUpgrading, upgrade, CheckFlatcarMigrationNeeded, WaitForMastersToBecomeReady),
	reversible(WaitForRestore, awaitRestore, WaitForMastersToBecomeReady, DeploymentUninitialized, ManualInterventionRequired),
	reversible(WaitForMastersToBecomeReady, awaitMasters,
		DeploymentCompleted, CheckFlatcarMigrationNeeded, DeploymentUninitialized, DeleteLegacyVMSS, ManualInterventionRequired),
	row(DeleteLegacyVMSS, deleteLegacy, UnblockAPICalls),
	row(RollingBack, rollBack, UnblockAPICalls),
	row(UnblockAPICalls, unblock, RestartKubeletOnWorkers),
	row(RestartKubeletOnWorkers, restartKubelets, DeploymentCompleted),
	row(DeploymentCompleted, maintain, CheckFlatcarMigrationNeeded, WaitForMastersToBecomeReady),
	reversible(ManualInterventionRequired, awaitIntervention, CheckFlatcarMigrationNeeded),
}

// migrating are the states that mean nothing without the record of a move.
var migrating = []state{
	WaitForBackupConfirmation, DeallocateLegacyInstance, BlockAPICalls, WaitForRestore,
	DeleteLegacyVMSS, RollingBack, UnblockAPICalls, RestartKubeletOnWorkers,
}

type work = func(context.Context, *run) (state, error)

func row(s state, do work, next ...state) statemachine.Row[*run] {
	return statemachine.Row[*run]{State: s, Run: do, Next: next}
}

// reversible is a state in which the user can still undo a move.
func reversible(s state, do work, next ...state) statemachine.Row[*run] {
	return row(s, func(ctx context.Context, r *run) (state, error) {
		if r.record.Migration != nil && r.record.Migration.undoneBy(r.Spec) {
			return RollingBack, nil
		}
		return do(ctx, r)
	}, append(next, RollingBack)...)
}
