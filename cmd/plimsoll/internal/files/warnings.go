package files

import (
	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
)

// warningDuplicateName is for profiles of one name in different files. Only the commands can give it.
const warningDuplicateName v1alpha1.WarningReason = "DuplicateName"

var warningReasons = []v1alpha1.WarningReason{
	warningDuplicateName,
	v1alpha1.WarningFilterDisabled,
	v1alpha1.WarningGangSchedulingDisabled,
	v1alpha1.WarningHardSpreadDefault,
	v1alpha1.WarningHiddenFromAutoscaler,
	v1alpha1.WarningLoopbackAddress,
	v1alpha1.WarningLowPercentage,
	v1alpha1.WarningMissingAPI,
	v1alpha1.WarningNewerKubeVersion,
	v1alpha1.WarningNoEffect,
	v1alpha1.WarningNoMatchingNodes,
	v1alpha1.WarningOpposingScorers,
	v1alpha1.WarningPercentageClamped,
	v1alpha1.WarningPercentageHasNoEffect,
	v1alpha1.WarningQueryNotInPercent,
	v1alpha1.WarningRemovedPlugin,
	v1alpha1.WarningSamplingDefeatsPacking,
	v1alpha1.WarningSpreadAdmissionMissing,
	v1alpha1.WarningStatusTooLarge,
	v1alpha1.WarningTooFewDomains,
	v1alpha1.WarningTopologyKeyMissing,
	v1alpha1.WarningUnknownResource,
	v1alpha1.WarningUnsupportedPodGroupAPI,
	v1alpha1.WarningUnusedPluginConfig,
	v1alpha1.WarningWeightReset,
}

// WarningReasons returns the reason of every warning that a profile can have.
func WarningReasons() (reasons []string) {
	for _, reason := range warningReasons {
		reasons = append(reasons, string(reason))
	}
	return reasons
}

// Locate gives the profile's warnings their file and lines.
func (p Profile) Locate(warnings ...v1alpha1.Warning) []printer.Finding {
	found := printer.WarningFindings(p.Name, warnings)
	for i, f := range found {
		found[i].File, found[i].Line = p.Position.File, p.source.Position(f.Field).Line
	}
	return found
}
