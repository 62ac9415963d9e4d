"""A headset's controllers, read as hands."""

import logging

import xr

from orndroids.displays.cube.hand import ACTIONS, Hand
from orndroids.displays.headset.openxr.space import PlaySpace
from orndroids.displays.headset.profiles import HANDS, PROFILES, bindings

_KINDS = dict.fromkeys(ACTIONS, xr.ActionType.BOOLEAN_INPUT) | {
    "aim": xr.ActionType.POSE_INPUT,
    "stick": xr.ActionType.VECTOR2F_INPUT,
}


class Controllers:
    """Declares our actions to the runtime, where the wearer may bind them to other buttons."""

    def __init__(self, instance: xr.Instance, session: xr.Session) -> None:
        self._session = session
        self._paths = {hand: xr.string_to_path(instance, f"/user/hand/{hand}") for hand in HANDS}
        self._set = xr.create_action_set(instance, xr.ActionSetCreateInfo("hands", "Hands"))
        self._actions = {
            name: xr.create_action(
                self._set,
                xr.ActionCreateInfo(
                    name,
                    kind,
                    subaction_paths=list(self._paths.values()),
                    localized_action_name=name.capitalize(),
                ),
            )
            for name, kind in _KINDS.items()
        }
        for profile in PROFILES:
            try:
                self._suggest(instance, profile)
            except xr.PathUnsupportedError:
                logging.getLogger("orndroids").warning("The runtime does not know %s.", profile)
        attached = xr.SessionActionSetsAttachInfo(action_sets=[self._set])
        xr.attach_session_action_sets(session, attached)
        self._aims = {
            hand: xr.create_action_space(
                session, xr.ActionSpaceCreateInfo(self._actions["aim"], path)
            )
            for hand, path in self._paths.items()
        }

    def _suggest(self, instance: xr.Instance, profile: str) -> None:
        """Tell the runtime our bindings for one kind of controller."""
        suggested = [
            xr.ActionSuggestedBinding(self._actions[action], xr.string_to_path(instance, path))
            for action, path in bindings(profile)
        ]
        named = xr.string_to_path(instance, f"/interaction_profiles/{profile}")
        xr.suggest_interaction_profile_bindings(
            instance, xr.InteractionProfileSuggestedBinding(named, suggested_bindings=suggested)
        )

    def read(self, space: PlaySpace, time: int) -> dict[str, Hand]:
        """The hands that are tracked. There are none while the runtime's own menu has them."""
        active = [xr.ActiveActionSet(self._set, xr.NULL_PATH)]
        try:
            xr.sync_actions(self._session, xr.ActionsSyncInfo(active_action_sets=active))
        except xr.SessionNotFocused:
            return {}
        hands = {}
        for hand, path in self._paths.items():
            if pose := space.locate(self._aims[hand], time):
                asks = {name: xr.ActionStateGetInfo(a, path) for name, a in self._actions.items()}
                held = frozenset(
                    name
                    for name in ACTIONS
                    if xr.get_action_state_boolean(self._session, asks[name]).current_state
                )
                stick = xr.get_action_state_vector2f(self._session, asks["stick"]).current_state
                hands[f"{hand} hand"] = Hand(*pose, held, (stick.x, stick.y))
        return hands
